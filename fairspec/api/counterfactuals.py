"""`fairspec.counterfactuals` and `fairspec.fair_inputs`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from fairspec.api.arguments import SpecOrPath, loaded
from fairspec.causal.structure import Structure
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.data.people import People
from fairspec.diagnostics import DataError, SpecError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.equations import NotIdentifiedError
from fairspec.evaluator.individuals.mechanisms import CounterfactualRows, Mechanisms
from fairspec.evaluator.individuals.model import graph_inputs, modelled
from fairspec.model.claims import Counterfactual
from fairspec.model.spec import Graph, Spec


class _Setting:
    """The part of a spec that leads to the model's inputs. It can be read from data that no model has scored."""

    def __init__(self, source: SpecOrPath, allowing: Sequence[str] | None) -> None:
        self.spec = spec = loaded(source)
        self.inputs = graph_inputs(spec, modelled(spec))
        if spec.graph is None or not self.inputs:
            advice = "add `causal { ... }`, with an edge from each input to the score or the decision"
            raise SpecError(diagnose("undeclared", "the spec does not say what the model's inputs are", help=advice))
        self.graph: Graph = spec.graph
        self.nodes = {column: self._node(column) for column in self.inputs}
        self.attributes = [each.name for each in spec.attributes if self.graph.node(each.name)]
        if not self.attributes:
            raise SpecError(diagnose("causal-graph", "no protected attribute is in the graph", self.graph.span))
        claims = [claim for each in spec.requirements for claim in each.claims if isinstance(claim, Counterfactual)]
        agreed = [node for node in self.graph.nodes if claims and all(node in claim.allowing for claim in claims)]
        self.held = agreed if allowing is None else list(map(self._node, _listed(allowing)))

    def _node(self, name: str) -> str:
        if (node := self.graph.node(name)) is None:
            raise ValueError(f"`{name}` is not in the causal graph, which has {code_listing(self.graph.nodes)}")
        return node

    def people(self, data: object, is_new: bool = False) -> People:
        """New rows are neither filtered nor weighted."""
        spec, structure = self.spec, Structure.of(self.graph)
        causes = set(self.nodes.values()).union(*map(structure.sources, self.nodes.values()))
        kept = {
            "attributes": tuple(each for each in spec.attributes if each.name in self.attributes),
            "outcomes": tuple(each for each in spec.outcomes if each.name in causes),
            "missing": spec.missing,
        } | ({} if is_new else {"filters": spec.filters, "weight": spec.weight})
        wanted = [spec.column_behind(node) for node in self.graph.nodes if node not in self.graph.latents]
        unscored = Spec.model_construct(path=spec.path, sources=spec.sources).model_copy(update=kept)
        people = count(unscored, data, ReadOptions(), columns=wanted).people
        assert people is not None
        if absent := [column for column in self.inputs if column in people.absent]:
            raise DataError(diagnose("missing-column", f"the data has no column {code_listing(absent, 'or')}"))
        return people


class FairInputs:
    """The model's inputs, less what the protected attributes did to them.

    `assumptions` says what was fitted and assumed. A value is NaN where its row lacks something that it needs.
    """

    def __init__(self, setting: _Setting, data: object) -> None:
        self._setting, people = setting, setting.people(data)
        with _identified():
            grouping, outputs = tuple(setting.attributes), setting.nodes.values()
            self._mechanisms = Mechanisms(setting.spec, people, grouping, outputs, setting.held)
        self.assumptions: tuple[str, ...] = tuple(self._mechanisms.notes)
        self._fitted = self._frame(people, data)
        del self._mechanisms.actual  # It holds on to the training rows.

    def __repr__(self) -> str:
        heading = f"fair inputs {code_listing(self._fitted.columns)}; `.to_pandas()` and `.transform(rows)` give them"
        return "\n".join([heading, *(f"assumes: {words}" for words in self.assumptions)])

    def to_pandas(self) -> pd.DataFrame:
        """The fair inputs of the rows that the equations were fitted on."""
        return self._fitted.copy()

    def transform(self, rows: object) -> pd.DataFrame:
        """The fair inputs of other rows, with their index. They need the attributes, the inputs and their causes."""
        return self._frame(self._setting.people(rows, is_new=True), rows)

    def _frame(self, people: People, data: object) -> pd.DataFrame:
        mechanisms = self._mechanisms
        world = mechanisms.world_of(people)
        with _identified():
            columns = {
                column: mechanisms.noise(node, world) if node in mechanisms.exposed else people.columns[column].array
                for column, node in self._setting.nodes.items()
                if node not in mechanisms.sources
            }
        return pd.DataFrame(columns, index=_labels(people, data))


def fair_inputs(spec: SpecOrPath, data: object, *, allowing: Sequence[str] | None = None) -> FairInputs:
    """Fit the graph's equations on `data`, which needs no score or decision yet.

    There is a column for each input of the model that is not protected: its recovered noise if an attribute reaches
    it, and otherwise the input as it is. `allowing` is by default what the spec's requirements all allow.
    Raises `DataError` if the noise is not identified.
    """
    return FairInputs(_Setting(spec, allowing), data)


def counterfactuals(
    spec: SpecOrPath,
    data: object,
    *,
    across: str | Sequence[str] | None = None,
    allowing: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Each person as they would be in each other group: the protected attributes, and the model's inputs.

    `across` is an attribute, an intersection such as `"race * sex"`, or a list of those to change one at a time; by
    default it is each attribute. The index says whose counterfactual a row is: the label in a pandas frame, and
    otherwise the position in the data. `.attrs["assumptions"]` says what was fitted and assumed.
    Raises `DataError` if the counterfactuals are not identified.
    """
    setting = _Setting(spec, allowing)
    groupings = [tuple(map(str.strip, each.split("*"))) for each in _listed(across or setting.attributes)]
    if unknown := [name for grouping in groupings for name in grouping if name not in setting.attributes]:
        raise ValueError(f"`across` takes {code_listing(setting.attributes, 'or')}, not `{unknown[0]}`")
    people = setting.people(data)
    columns = list(dict.fromkeys([*map(setting.spec.column_of, setting.attributes), *setting.inputs]))
    frames, notes = [], []
    with _identified():
        for grouping in groupings:
            mechanisms = Mechanisms(setting.spec, people, grouping, setting.nodes.values(), setting.held)
            moves = CounterfactualRows(mechanisms, people, columns)
            rows = np.flatnonzero(moves.codes >= 0)
            frames += [moved.frame.set_axis(rows[moved.places]) for moved in moves.moved(rows)]
            notes += [*mechanisms.notes, *moves.notes]
    result = pd.concat(frames).sort_index(kind="stable")
    result.index = _labels(people, data)[result.index]
    result.attrs["assumptions"] = tuple(dict.fromkeys(notes))
    return result


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _labels(people: People, data: object) -> pd.Index:
    return data.index[people.row - 1] if isinstance(data, pd.DataFrame) else pd.Index(people.row - 1)


@contextmanager
def _identified() -> Iterator[None]:
    try:
        yield
    except NotIdentifiedError as error:
        raise DataError(diagnose("causal-graph", "the counterfactuals are not identified", why=str(error))) from None
