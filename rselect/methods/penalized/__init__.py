"""The lasso, ridge and the elastic net."""

from rselect.methods.penalized.functions import elastic_net, lasso, ridge

__all__ = ["elastic_net", "lasso", "ridge"]
