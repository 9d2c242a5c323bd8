"""Rules about reading a spec."""

from fairspec.diagnostics.rules.rule import Rule

RULES = (
    Rule(
        "syntax",
        "error",
        "A statement is not written as the language expects.",
        "A spec has one statement a line. A statement may continue inside brackets, or on a line that is indented "
        "further than its first. A value that is not a name or a number goes in double quotes, and a column whose "
        "name is not a plain word goes in backticks.",
        bad="protected race { Asian-Pac-Islander, White }",
        good='protected race { "Asian-Pac-Islander", White }',
    ),
    Rule(
        "unknown-name",
        "error",
        "A name is neither built in nor declared.",
        "Each criterion and metric has one spelling, so that a search of your specs finds every use. A mistyped "
        "name is never ignored, because the requirement would then check nothing.",
        bad="protected sex\ndecision hired\nrequire statistical_parity",
        good="protected sex\ndecision hired\nrequire demographic_parity",
    ),
    Rule(
        "duplicate",
        "error",
        "Something that may be stated once is stated twice.",
        "A spec has at most one outcome, score, decision, weight, graph, `min_group`, `min_coverage`, `unknown` "
        "and `confidence`, and one "
        "table of each kind for the same groups. To compare models, write a small file for each that imports the rest.",
        bad="min_group 30\nmin_group 100",
        good="min_group 30",
    ),
    Rule(
        "undeclared",
        "error",
        "A statement needs something that the spec does not declare.",
        "Error rates need an outcome and a decision, a comparison needs a protected attribute, `versus reference` "
        "needs a reference group, and `four_fifths` needs to know whether the decision is good for the person. "
        "None of these is guessed.",
        bad="protected sex\ndecision hired\nrequire four_fifths",
        good="protected sex\ndecision hired favorable\nrequire four_fifths",
    ),
    Rule(
        "out-of-range",
        "error",
        "A number cannot mean what its place needs.",
        "Rates, shares and ratios lie between 0 and 1, and may be written as percentages. Shares that are not counts "
        "add up to 100%, give or take rounding.",
        bad="protected sex\noutcome repaid\nbase_rates sex { F: 51, M: 39 }",
        good="protected sex\noutcome repaid\nbase_rates sex { F: 51%, M: 39% }",
    ),
    Rule(
        "misuse",
        "error",
        "A word is used where it has no meaning.",
        "The parts are known but do not fit together: a clause that the criterion does not take, calibration of a "
        "score that is not a probability, or an order on text. Ignoring the part would check something other than "
        "what was written.",
        bad="protected sex\ndecision hired\nrequire demographic_parity within 0.1 ratio 0.8",
        good="protected sex\ndecision hired\nrequire demographic_parity ratio 0.8",
    ),
    Rule(
        "opposite-polarity",
        "error",
        "The outcome and the decision point in opposite directions.",
        "A positive decision must predict a positive outcome. If approval is scored against default, true and false "
        "positives change places, and every error rate is the wrong one.",
        bad="outcome defaulted adverse\ndecision approved favorable",
        good="outcome repaid = not defaulted favorable\ndecision approved favorable",
    ),
    Rule(
        "import",
        "error",
        "An import cannot be followed, or the importer changes what it imports or leaves a blank in it unfilled.",
        "An import names a `.fair` file by its path from the importing file, or a shipped policy as `fairspec:NAME`. "
        "Imports may not loop. The importer may repeat a declaration to bind its column and to map values onto the "
        "same groups; anything more would let it loosen a policy out of sight. What a policy leaves blank, with a name "
        "such as `<attribute>`, the importer must declare.",
        bad='import "fairspec:four_fifths"\nprotected sex',
        good='import "fairspec:four_fifths"\nprotected sex\ndecision hired favorable',
    ),
    Rule(
        "causal-graph",
        "error",
        "The causal graph is not well formed, or lacks a node that a criterion needs.",
        "Causes do not run in circles, and an equation uses exactly the parents of its node. A causal criterion "
        "needs its attribute and the decision in the graph: nothing passes by being left out.",
        bad="causal {\n  skill -> job -> skill\n}",
        good="causal {\n  skill -> job -> later_skill\n}",
    ),
    Rule(
        "limit",
        "error",
        "The input is past one of the stated limits.",
        "The limits lie well above real use, and turn a slip, such as an ID column declared as protected, into a "
        "quick refusal instead of a long wait. The message names the limit.",
    ),
    Rule(
        "unreadable",
        "error",
        "A file cannot be read or written.",
        "The message gives the file and the cause. Specs are UTF-8 text. For data in another encoding, give "
        "`--encoding`.",
    ),
)
