"""What reports show of a result, with one module for each kind: conversation, atom, scenario and process."""

from typing import Any

from callsheet.model.atom import AtomDetail
from callsheet.model.process import ProcessDetail
from callsheet.model.results import ConversationDetail, Detail, Result
from callsheet.model.scenario import ScenarioDetail
from callsheet.runs.reports.kinds.atom import AtomView
from callsheet.runs.reports.kinds.conversation import ConversationView
from callsheet.runs.reports.kinds.process import ProcessView
from callsheet.runs.reports.kinds.scenario import ScenarioView
from callsheet.runs.reports.kinds.view import ResultView

_VIEWS: dict[type[Detail], type[ResultView[Any]]] = {
    ConversationDetail: ConversationView,
    AtomDetail: AtomView,
    ScenarioDetail: ScenarioView,
    ProcessDetail: ProcessView,
}


def view_of(result: Result) -> ResultView[Any]:
    return _VIEWS[type(result.detail)](result, result.detail)
