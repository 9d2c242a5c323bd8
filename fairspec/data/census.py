"""What counting hands on to the passes that list or sample rows."""

from dataclasses import dataclass

from fairspec.data.classify import Classifier
from fairspec.data.ledger import Entry
from fairspec.data.query import Reading
from fairspec.data.relation import PassedOver, Relation
from fairspec.data.spelling import Spelling
from fairspec.diagnostics import Diagnostic


@dataclass
class Census:
    """A relation whose every row has been classed."""

    relation: Relation
    reading: Reading
    first_spelling: Spelling
    classifier: Classifier
    entries: list[Entry]
    classes: dict[int, bool]
    """Whether each class is of people whom `where` keeps."""
    passed_over: list[PassedOver]
    waived: list[Diagnostic]
