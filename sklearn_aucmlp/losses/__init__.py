"""The losses that the networks can minimise, and the base class for your own."""

from ._base import Loss
from ._log_loss import LogLoss
from ._smooth_auc import PartialAUC, SmoothAUC
from ._two_neurons import AUCError, RMSError

__all__ = ["AUCError", "LogLoss", "Loss", "PartialAUC", "RMSError", "SmoothAUC"]
