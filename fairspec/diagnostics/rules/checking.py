"""Rules about whether a spec's demands can hold together."""

from fairspec.diagnostics.rules.rule import Rule

_LENDER = "protected sex\noutcome repaid\ndecision approved\nworldview wysiwyg\n"
_FUNNEL = """protected sex { F, M }
decision screened favorable
decision offered favorable among screened
worldview structural_bias
"""
_UNEQUAL = _LENDER + "base_rates sex { F: 0.5, M: 0.3 }\n"

ABOUT_VERDICTS = (
    Rule(
        "unsatisfiable",
        "error",
        "No predictor meets these requirements together.",
        "This is a proof, for every population that fits the spec's beliefs. The marked lines conflict by "
        "themselves, and stop conflicting when any one is dropped. No model, however it is trained, can pass. "
        "A predictor here is any way of giving decisions or scores. Drop a line, or give it a tolerance with `within`.",
        bad=_UNEQUAL + "require demographic_parity\nrequire sufficiency",
        good=_UNEQUAL + "require sufficiency",
    ),
    Rule(
        "degenerate",
        "error",
        "Only a useless or flawless predictor meets these requirements together.",
        "The impossibility theorems all have exceptions, such as a coin flip or a predictor that is never wrong. A "
        "useful predictor has 0 < fpr < tpr < 1 in each group. On data, a parity of decisions "
        "cannot pass when everyone has the same one. If you do want an exception, say so with "
        '`allow degenerate because "..."`.',
        bad=_UNEQUAL + "require equalized_odds\nrequire predictive_parity",
        good=_UNEQUAL + "require equalized_odds within 0.1\nrequire predictive_parity within 0.1",
    ),
    Rule(
        "contradictory-beliefs",
        "error",
        "No population fits the spec's beliefs.",
        "Tables, assumptions, the graph and the worldview all describe one population. Figures that overlap may "
        "disagree by rounding, up to 0.005 each; past that, every verdict would be about nobody.",
        bad=_UNEQUAL + "assume base_rate >= 0.6",
        good=_UNEQUAL + "assume base_rate >= 0.4",
    ),
    Rule(
        "undecided",
        "error",
        "The work that `--timeout` allows ran out before the spec was decided.",
        "Nothing is known either way, so this never counts as a pass. Raise `--timeout`, or declare base rates and "
        "shares: each fact left open widens the search.",
    ),
    Rule(
        "narrow",
        "warning",
        "Useful predictors meet the spec, but no plausible one does.",
        "With any tolerance, a predictor that selects almost nobody meets almost anything. A plausible predictor has "
        "fpr and fnr of at least 5%, and a tpr at least 20 points above its fpr, in each group. Any of these that the "
        "spec's own bounds contradict are not asked for. A real model is unlikely to pass: widen a tolerance.",
        bad=_UNEQUAL + "require equalized_odds within 0.005\nrequire predictive_parity within 0.005",
        good=_UNEQUAL + "require equalized_odds within 0.05\nrequire predictive_parity within 0.05",
    ),
    Rule(
        "fragile",
        "warning",
        "The verdict holds at some of the declared figures, and not at others.",
        "A range may take any value, so `satisfiable` means that some value in it will do. This warning gives values "
        "inside the ranges at which no useful predictor is left. Without it, the report says whether every value "
        "was proved.",
        bad=_LENDER + "base_rates sex { F: 0.3..0.45, M: 0.4..0.6 }\nrequire equalized_odds\nrequire predictive_parity",
        good=_LENDER + "base_rates sex { F: 0.3..0.45, M: 0.4..0.6 }\nrequire equalized_odds",
    ),
    Rule(
        "missing-base-rates",
        "warning",
        "The verdict leans on base rates that the spec does not give.",
        "Most conflicts vanish when base rates are equal, and `check` may choose them so when they are left open. "
        "This warning gives base rates at which the requirements would conflict. Declare `base_rates`; "
        "`fairspec init` drafts them from data.",
        bad=_LENDER + "require equalized_odds\nrequire predictive_parity",
        good=_LENDER + "base_rates sex { F: 0.4, M: 0.4 }\nrequire equalized_odds\nrequire predictive_parity",
    ),
    Rule(
        "missing-shares",
        "warning",
        "The verdict leans on group sizes that the spec does not give.",
        "A figure about everyone depends on how large each group is, and `check` may shrink an awkward group to almost "
        "nobody when sizes are left open. This warning gives shares at which the requirements would conflict. "
        "Declare `shares`; `fairspec init` drafts them from data.",
        bad=_UNEQUAL + "require parity(selection_rate) within 0.02\nrequire accuracy >= 0.93",
        good=_UNEQUAL + "shares sex { F: 3, M: 1 }\nrequire equalized_odds\nrequire accuracy >= 0.93",
    ),
    Rule(
        "compounding",
        "warning",
        "Every stage of a funnel is held to a limit, and the whole funnel to none.",
        "Ratios multiply: four fifths at each of two stages guarantees only 0.64 from end to end. Declare a decision "
        "for passing them all, and hold that to a limit too.",
        bad=_FUNNEL + "require four_fifths",
        good=_FUNNEL + "decision hired = screened and offered favorable\nrequire four_fifths",
    ),
    Rule(
        "redundant",
        "warning",
        "The other requirements imply this one, at any base rates.",
        "It can never be the only line to fail. Often it was meant to be the stricter one: tighten it, or remove it. "
        "Only lines about the same groups, and about rates with the same denominators, are compared.",
        bad=_UNEQUAL + "require equalized_odds within 0.02\nrequire equal_opportunity within 0.05",
        good=_UNEQUAL + "require equalized_odds within 0.05\nrequire equal_opportunity within 0.02",
    ),
    Rule(
        "vacuous",
        "warning",
        "No predictor can break this requirement.",
        "It reads as a safeguard and guards nothing. Look for a slip in its tolerance or its direction.",
        bad=_UNEQUAL + "require equal_opportunity within 100%",
        good=_UNEQUAL + "require equal_opportunity within 10%",
    ),
    Rule(
        "never-passes",
        "warning",
        "A predictor can meet this requirement, but `eval` could never pass it.",
        "Under `confidence`, a pass needs the whole interval to pass, and no sample shows exact equality. Or, at the "
        "declared shares, `min_group` excuses more people than `min_coverage` allows.",
        bad=_UNEQUAL + "confidence 95%\nrequire equalized_odds",
        good=_UNEQUAL + "confidence 95%\nrequire equalized_odds within 0.05",
    ),
    Rule(
        "unused-allow",
        "warning",
        "A waiver waives nothing.",
        "The finding that this `allow` names no longer occurs. Remove the line, or it would hide the finding if a "
        "later change brought it back.",
        bad=_UNEQUAL + 'require equalized_odds\nallow narrow because "an old reason"',
        good=_UNEQUAL + "require equalized_odds",
    ),
    Rule(
        "waived",
        "note",
        "A finding was waived by an `allow` statement.",
        "It no longer fails the run, and stays in the report with its reason. A waived `degenerate` keeps that verdict "
        "and exits with 0.",
    ),
    Rule(
        "reconciled",
        "note",
        "Overlapping tables were moved slightly, to make them agree.",
        "Tables typed from rounded figures never add up exactly. They are moved so that the largest change is least, "
        "by up to 0.005, and base rates that were equal stay equal. The verdict is about the moved figures.",
    ),
)

_INSURER = "protected race\ndecision surcharge\nworldview structural_bias\ncausal {\n  race -> red_car\n"

ABOUT_CAUSES: tuple[Rule, ...] = (
    Rule(
        "protected-input",
        "error",
        "The model sees a protected attribute that it must be unaware of.",
        "The parents of the score and the decision in the graph are the model's inputs. Leaving an attribute out "
        "does not stop other inputs from standing in for it.",
        bad=_INSURER + "  race, mileage -> surcharge\n}\nrequire unawareness",
        good=_INSURER + "  mileage -> surcharge\n}\nrequire unawareness",
    ),
    Rule(
        "unfair-path",
        "error",
        "A protected attribute can change the decision.",
        "A directed path leads from the attribute to the decision, through no allowed node, and no equations cancel "
        "it. Use inputs that the attribute does not cause, or list a legitimate step after `allowing`.",
        bad=_INSURER + "  red_car, mileage -> surcharge\n}\nrequire counterfactual_fairness",
        good=_INSURER + "  mileage -> surcharge\n}\nrequire counterfactual_fairness",
    ),
    Rule(
        "misspelt-node",
        "warning",
        "A node of the graph looks like a misspelling of another name.",
        "Any new name in the graph is a new node, so a slip of the keyboard cuts a path, and a causal criterion may "
        "then pass. The two names are one slip apart. Either they would, as one node, complete a path from a "
        "protected attribute, or the other is a name that the spec uses and the graph lacks.",
        bad=_INSURER + "  red_cra, mileage -> surcharge\n}\nrequire counterfactual_fairness",
        good=_INSURER + "  red_car, mileage -> surcharge\n}\nrequire counterfactual_fairness allowing red_car",
    ),
)

_NO_WORLDVIEW = "protected sex\noutcome repaid\ndecision approved\nbase_rates sex { F: 0.5, M: 0.3 }\n"

ABOUT_WORLDVIEWS = (
    Rule(
        "missing-worldview",
        "warning",
        "The spec does not say what it believes about its own measurements.",
        "Criteria that judge by the outcome make sense if the outcome measures every group alike (`wysiwyg`). Criteria "
        "that ignore it make sense if it is skewed by group (`structural_bias`). No data can settle which holds, so "
        "it belongs where reviewers can see it.",
        bad=_NO_WORLDVIEW + "require equalized_odds",
        good=_NO_WORLDVIEW + "worldview wysiwyg\nrequire equalized_odds",
    ),
    Rule(
        "worldview-mismatch",
        "warning",
        "A requirement works against the worldview.",
        "Under `wysiwyg`, a demand on selection rates forces errors wherever base rates differ. Under "
        "`structural_bias`, error-rate parity, calibration and individual fairness take the skewed measurements as "
        "true. There may be good reason, such as a regulator's rule; an `allow` records it.",
        bad=_NO_WORLDVIEW + "worldview wysiwyg\nrequire demographic_parity",
        good=_NO_WORLDVIEW + "worldview structural_bias + wae\nrequire demographic_parity",
    ),
    Rule(
        "amplification",
        "warning",
        "The spec admits a wider gap in decisions than the worldview can justify.",
        "Under `wysiwyg`, a gap in selection rates is justified up to the gap in base rates, plus the spec's widest "
        "tolerance. Under `wae` no gap is, so something must compare selection rates (Yeom and Tschantz, 2021).",
        bad=_NO_WORLDVIEW + "worldview wysiwyg\nrequire predictive_parity",
        good=_NO_WORLDVIEW + "worldview wysiwyg\nrequire equalized_odds",
    ),
    Rule(
        "widest-gap",
        "note",
        "The widest gap in selection rates that a spec under `wae` admits.",
        "The worldview says that the groups are equal in what matters, so this is how much unearned difference the "
        "spec tolerates. It is rounded up to a whole percentage point.",
    ),
)

RULES = (*ABOUT_VERDICTS, *ABOUT_CAUSES, *ABOUT_WORLDVIEWS)
