from stockboost.cli.main import run

run()
