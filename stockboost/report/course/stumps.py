from stockboost.learners.model import Model
from stockboost.report.course.model import model_sections
from stockboost.report.document import Table


def basket_tables(model: Model) -> list[Table]:
    return list(model_sections(model).values())[1:]
