"""Models to and from JSON. Nothing in a model file is ever run, and nothing in it is trusted."""

from stockboost.modelfile.storage import load_model, model_to_json, save_model

__all__ = ["load_model", "model_to_json", "save_model"]
