"""The textbook encoding in z3: four cells a group, a constraint for each pair of groups, nonlinear arithmetic.

It is the checker's baseline and its second opinion, so it shares no code with fairspec. It reads specs with one
attribute, exact base rates and a decision, and gives only the verdict: `python direct_encoding.py SPEC [SECONDS]`.
"""

import ast
import operator
import re
import sys
import time
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import z3

RATIOS = {
    "selection_rate": lambda tp, fp, fn, tn: (tp + fp, tp + fp + fn + tn),
    "accuracy": lambda tp, fp, fn, tn: (tp + tn, tp + fp + fn + tn),
    "tpr": lambda tp, fp, fn, tn: (tp, tp + fn),
    "fpr": lambda tp, fp, fn, tn: (fp, fp + tn),
    "ppv": lambda tp, fp, fn, tn: (tp, tp + fp),
    "npv": lambda tp, fp, fn, tn: (tn, tn + fn),
    "f1": lambda tp, fp, fn, tn: (2 * tp, 2 * tp + fp + fn),
}
CRITERIA = {
    "demographic_parity": ["selection_rate"],
    "equal_opportunity": ["tpr"],
    "predictive_equality": ["fpr"],
    "equalized_odds": ["tpr", "fpr"],
    "predictive_parity": ["ppv"],
    "sufficiency": ["ppv", "npv"],
} | {f"parity({metric})": [metric] for metric in RATIOS}
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.LtE: operator.le, ast.GtE: operator.ge}


class Encoding:
    def __init__(self, text):
        self.context = z3.Context()
        self.facts, self._figures, self._cells = [], {}, {}
        for group, rate in re.findall(r"(\w+): ([\d./]+)", re.search(r"base_rates \w+ \{(.*?)\}", text, re.S)[1]):
            cells = self._cells[group] = z3.Reals([f"{c}_{group}" for c in ("tp", "fp", "fn", "tn")], self.context)
            self.facts += [cell >= 0 for cell in cells] + [sum(cells) == 1, cells[0] + cells[2] == self._number(rate)]
        for statement in re.findall(r"^(?:require|assume) (.*)", text, re.M):
            self._state(statement)
        rates = [(self._figure("fpr", group), self._figure("tpr", group)) for group in self._cells]
        self.useful = [fact for fpr, tpr in rates for fact in (fpr > 0, fpr < tpr, tpr < 1)]

    def _number(self, written):
        return z3.RealVal(str(Fraction(str(written))), self.context)

    def _figure(self, metric, group):
        if (metric, group) not in self._figures:
            figure = self._figures[metric, group] = z3.Real(f"{metric}_{group}", self.context)
            top, bottom = RATIOS[metric](*self._cells[group])
            self.facts += [bottom > 0, figure * bottom == top]
        return self._figures[metric, group]

    def _state(self, statement):
        if bound := re.fullmatch(r"(.* [<>]= .*) across \w+", statement):
            tree = ast.parse(bound[1], mode="eval").body
            self.facts += [self._term(tree, group) for group in self._cells]
            return
        criterion, kind, amount = re.fullmatch(r"(\S+)(?: (within|ratio) (\S+))?", statement).groups()
        limit = self._number(amount or 0)
        for metric in CRITERIA[criterion]:
            figures = [self._figure(metric, group) for group in self._cells]
            self.facts += [a >= limit * b if kind == "ratio" else a - b <= limit for a, b in permutations(figures, 2)]
            self.facts += [sum(figures) > 0] if kind == "ratio" else []

    def _term(self, node, group):
        match node:
            case ast.Name(id=metric):
                return self._figure(metric, group)
            case ast.Constant(value=value):
                return self._number(value)
            case ast.BinOp(left=left, op=symbol, right=right) | ast.Compare(left, [symbol], [right]):
                return OPERATORS[type(symbol)](self._term(left, group), self._term(right, group))
        raise ValueError(f"the direct encoding has no form for `{ast.unparse(node)}`")


def direct_verdict(text, seconds=10.0, steps=0):
    """`steps` limits z3's own count of work, which is the same on any machine; 0 sets no limit."""
    deadline = time.monotonic() + seconds
    encoding = Encoding(text)
    for verdict, extra in (("satisfiable", encoding.useful), ("degenerate", [])):
        solver = z3.SolverFor("QF_NRA", ctx=encoding.context)
        solver.set(timeout=max(1, int((deadline - time.monotonic()) * 1000)), rlimit=steps)
        solver.add(*encoding.facts, *extra)
        if (answer := solver.check()) != z3.unsat:
            return verdict if answer == z3.sat else "unknown"
    return "unsatisfiable"


if __name__ == "__main__":
    print(direct_verdict(Path(sys.argv[1]).read_text(encoding="utf-8"), *map(float, sys.argv[2:])))
