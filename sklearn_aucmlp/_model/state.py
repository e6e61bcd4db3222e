"""Save a fitted model as dicts, lists, arrays and losses.

A pickle then names no private class, so the classes are free to change and move.
"""

from typing import Any

from .._encoding.encoder import Encoder
from .._table.schema import Schema
from .._utils.columns import fields_of
from .blend import Blend
from .calibration import Calibration
from .model import FittedModel
from .networks import Networks
from .risk_shift import RiskSummary
from .trees import TreeEncoder, Trees

_PARTS: dict[str, type] = {
    "networks": Networks,
    "trees": Trees,
    "encoder": Encoder,
    "tree encoder": TreeEncoder,
}
_KINDS = {cls: kind for kind, cls in _PARTS.items()}


def model_state(model: FittedModel) -> dict[str, Any]:
    return fields_of(model) | {
        "schema": model.schema.to_state(),
        "blend": _blend_state(model.blend),
        "calibration": fields_of(model.calibration),
        "risks": model.risks and model.risks._asdict(),
    }


def saved_model(state: dict[str, Any]) -> FittedModel:
    parts: dict[str, Any] = {
        "schema": Schema.from_state(state["schema"]),
        "blend": _saved_blend(state["blend"]),
        "calibration": Calibration(**state["calibration"]),
        "risks": state["risks"] and RiskSummary(**state["risks"]),
    }
    return FittedModel(**state | parts)


def _blend_state(blend: Blend) -> dict[str, Any]:
    """Members may share an encoder, so each gives the place of its own in a list."""
    encoders = list(dict.fromkeys(member.encoder for member in blend.members))
    members = [
        _part_state(member) | {"encoder": encoders.index(member.encoder)}
        for member in blend.members
    ]
    return {
        "encoders": [encoder and _part_state(encoder) for encoder in encoders],
        "members": members,
        "weights": blend.weights,
    }


def _saved_blend(state: dict[str, Any]) -> Blend:
    encoders = [each and _saved_part(each) for each in state["encoders"]]
    members = [
        _saved_part(each | {"encoder": encoders[each["encoder"]]})
        for each in state["members"]
    ]
    return Blend(members, state["weights"])


def _part_state(part: Any) -> dict[str, Any]:
    return fields_of(part) | {"kind": _KINDS[type(part)]}


def _saved_part(state: dict[str, Any]) -> Any:
    fields = dict(state)
    return _PARTS[fields.pop("kind")](**fields)
