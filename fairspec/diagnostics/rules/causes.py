"""Rules about what a causal graph says of the criteria."""

from fairspec.diagnostics.rules.rule import Rule

_INSURER = "protected race\ndecision surcharge\nworldview structural_bias\ncausal {\n  race -> red_car\n"

RULES: tuple[Rule, ...] = (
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
