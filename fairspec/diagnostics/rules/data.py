"""Rules about data."""

from fairspec.diagnostics.rules.rule import Rule

RULES: tuple[Rule, ...] = (
    Rule(
        "missing-column",
        "error",
        "The spec uses a column that the data does not have.",
        "Names match regardless of letter case and surrounding spaces. Bind a name to another column with "
        "`= COLUMN`, and name the columns of a file that has no header with `--columns`.",
    ),
    Rule(
        "malformed-row",
        "error",
        "A line of a text file has too many fields, too few, or a stray quote, or a row stands above the header.",
        "Its values may have slipped into the wrong columns, so the file is refused and the line is named. Often "
        "a value holds the separator, and needs double quotes round it.",
    ),
    Rule(
        "twin-columns",
        "error",
        "Two columns have the same name and different values.",
        "The verdict would depend on which one is read. Rename or remove one. Twins that agree in every row are "
        "accepted.",
    ),
    Rule(
        "missing-value",
        "error",
        "A row has no decision or weight.",
        "An empty decision may be a no, or may be no decision at all, and dropping the refusals would make any system "
        "look fair. So the spec has to say which. The message gives the line for each reading.",
    ),
    Rule(
        "ambiguous-missing",
        "error",
        "A cell may be a value or the lack of one.",
        "It is `NA` or `None` among words, `Unknown` in an outcome, or a word among the numbers or dates of a column "
        "that the outcome or decision only asks to be filled. "
        "`NA` may be North America, and `None` may be no sanction. Say which with `missing NA in COLUMN` or "
        "`not missing NA in COLUMN`. A value that the spec names, as a group or in a condition, is that value.",
    ),
    Rule(
        "ambiguous-value",
        "error",
        "A value in the data may be another spelling of one that the spec names.",
        "They differ only by a final full stop or the marks between their words. Or no row has the named value, and "
        "some have it but for leading zeros or one slip. Read as different values, they would put people on the wrong "
        "side of a condition. Name both, or waive this if they do differ.",
    ),
    Rule(
        "ambiguous-row",
        "error",
        "A row may be a total, a header or a gap, or may be people.",
        "A row that is surely nobody is passed over, and the ledger says so. This one is not sure: its label may be a "
        "real value, or its count is not the sum of other rows. Drop it with `where`, or waive this to count it.",
    ),
    Rule(
        "unused-counts",
        "error",
        "The data looks like a table of counts, and the spec has no `weight`.",
        "Each kind of person has one row, beside a column with a name such as `count`. If each row counted once, every "
        "group would look the same. Add `weight COLUMN`, or waive this if each row is one person.",
    ),
    Rule(
        "overlapping-rows",
        "error",
        "A table of counts seems to list the same people twice, such as once by sex and once by race.",
        "Adding up its rows would count everyone twice, and compare a sex with a race. Keep one part with `where`, "
        "in a spec of its own, or waive this if the rows are different people.",
    ),
    Rule(
        "too-many-selected",
        "error",
        "A row counts more people with a yes than it has.",
        "A `counts` column says how many of the row's `weight` got a yes. A later stage cannot have more than the "
        "stage that it is `among`. Often the two columns are the wrong way round.",
    ),
    Rule(
        "unfit-probabilities",
        "error",
        "A row's probabilities of being in each group do not add up to 1.",
        "They may be off by 0.005 for each group, which is rounding. More than that means that a group or a column "
        "was left out, and its people would be counted among the others.",
    ),
    Rule(
        "outside-stage",
        "error",
        "Someone has a yes at one stage, and not at the stage that it is `among`.",
        "They would be left out of that stage, so a way round the earlier one would go unseen. Count them as having "
        "passed it, drop the `among`, or waive this if their yes means nothing.",
    ),
    Rule(
        "unfit-value",
        "error",
        "A value is not of the kind that the spec needs.",
        "A bare outcome or decision needs yes or no, an ordering needs a number or an ISO date, and a weight is not "
        "negative. Declare a code for no value with `missing`.",
    ),
    Rule(
        "score-out-of-range",
        "error",
        "A score is outside its declared range.",
        "The range is 0..1 unless the spec gives another. Often the column holds percentages, or a code for no value.",
    ),
    Rule(
        "undeclared-group",
        "error",
        "The data has a value that none of an attribute's listed groups takes.",
        "Those people would be judged in no group. List the value, take the rest with `Other = *`, or leave the rows "
        "out with `where`.",
    ),
    Rule(
        "value-never-seen",
        "error",
        "The outcome or decision names a value that no row has.",
        "A misspelt value would give everyone the same result, which can look perfectly fair. The message lists "
        "the values that the column does hold.",
    ),
    Rule(
        "no-rows",
        "error",
        "No rows are left to judge.",
        "The data is empty, `where` keeps nothing, or every weight is 0. Compare the values that `where` names with "
        "those in the data.",
    ),
    Rule(
        "empty-group",
        "warning",
        "A group that the spec names has no rows.",
        "Nothing is known about how that group is treated, and its value may be misspelt. A requirement across its "
        "attribute cannot pass, unless `min_group` excuses the group.",
    ),
    Rule(
        "drops-unknown",
        "warning",
        "A `where` drops people for having no outcome or no group.",
        "The verdict is then only about those who have one, such as the applicants who were approved. Without that "
        "test, `eval` counts them against coverage, or finds the verdict that holds whatever their outcomes were.",
    ),
    Rule(
        "excused-group",
        "warning",
        "A group under `min_group` misses a requirement's limit by more than chance.",
        "`min_group` is for groups too small to say anything about. This one is large enough, even allowing for the "
        "number of groups that were excused.",
    ),
    Rule(
        "few-neighbours",
        "warning",
        "Under `individual_fairness`, many people have no close neighbour.",
        "They were compared with nobody, so the result says nothing about them. Often one of the columns is a time or "
        "an identifier, which no two rows share. Under 10%, the requirement cannot pass.",
    ),
    Rule(
        "noisy",
        "warning",
        "A requirement's verdict could be chance.",
        "Its interval holds values that pass and values that fail, so another sample of the same people could give "
        "the other verdict. With a `confidence` statement, such a requirement is inconclusive.",
    ),
    Rule(
        "belief-contradicted",
        "warning",
        "The data contradicts a declared base rate, share or assumption, or leaves no world for a construct.",
        "They differ by more than noise and rounding explain. What `check` proved rests on the belief, and may not "
        "hold for these people. Update the belief, and run `check` again.",
    ),
    Rule(
        "unattainable",
        "warning",
        "Requirements failed that no useful predictor could meet at the data's base rates.",
        "The fault is in the spec, and a better model will not mend it. Declare the observed `base_rates`, and "
        "`check` explains the conflict and what would resolve it.",
    ),
    Rule(
        "inverted-decision",
        "warning",
        "The decision is positive more often for people who lack the outcome than for those who have it.",
        "The outcome is what a positive decision predicts. If one of them is the wrong way round, as with `approved` "
        "and `defaulted`, each error rate stands for another, and a requirement tests something that was not meant. "
        "Turn the outcome round, as in `outcome repaid = not defaulted`.",
    ),
    Rule(
        "graph-contradicted",
        "warning",
        "Two nodes are related in the data, and the causal graph says that they are not.",
        "An edge or a hidden common cause is missing, or an edge points the wrong way, so what `check` proved from "
        "the graph may not hold. The warning needs both a significant test, corrected for the number of tests, and "
        "a partial correlation that is large enough to matter.",
    ),
    Rule(
        "graph-tested",
        "note",
        "The independences that the causal graph implies were tested on the data.",
        "The note says how many, and which could not be tested. Data can contradict a graph and never prove it: "
        "many graphs imply the same independences.",
    ),
    Rule(
        "simpson",
        "warning",
        "A gap between two groups changes its sign inside the strata of `given`.",
        "The overall gap and the gaps within the strata, weighted by their sizes, favor different groups. Which one "
        "matters depends on whether the `given` column is a fair reason for the decision, and data cannot say that.",
    ),
    Rule(
        "witness-weight",
        "note",
        "The rows were weighted by the column that witness files carry.",
        "`check --witness` writes one row for each kind of person, with their number in a column of its own. `eval` "
        "uses that column when the spec has no `weight`.",
    ),
    Rule(
        "unmet",
        "error",
        "The data does not meet a requirement.",
        "The finding gives the worst gap, ratio or figure, its interval, and the groups behind it.",
    ),
    Rule(
        "inconclusive",
        "error",
        "The data does not settle a requirement.",
        "It may hold or not, so this never counts as a pass. The finding says what is lacking.",
    ),
    Rule(
        "skipped",
        "note",
        "The verdict says nothing about a statement.",
        "Some statements can only be decided from the spec, by `check`, and others only from data, by `eval`.",
    ),
    Rule(
        "model",
        "error",
        "The model cannot be loaded, called or judged.",
        "A model is a fitted scikit-learn style estimator or pipeline, or a function from a pandas frame of its inputs "
        "to one score for each row. The command imports it as `--model module:attribute`, from the working folder. "
        "A file is judged as it stands, so it must hold that model's own scores and decisions.",
    ),
    Rule(
        "model-mismatch",
        "warning",
        "The model does not give the data's own scores or decisions.",
        "They differ by more than rounding, which usually means another version of the model, or inputs that were "
        "prepared in another way. Every verdict is about the model that was handed over, and not what was recorded.",
    ),
    Rule(
        "monitor",
        "error",
        "A monitor cannot be fitted, saved, opened or used as asked.",
        "Its file may be damaged or from a later release, or the model may not be the one that it was fitted for.",
    ),
    Rule(
        "model-scored",
        "note",
        "The data has no scores or decisions, so the model supplied them.",
        "Every figure is then about this model, and not about what was recorded. If the data does hold them, bind "
        "their column with `= COLUMN`.",
    ),
    Rule(
        "model-unused",
        "note",
        "A model was given, and nothing needed it.",
        "No requirement reads a score or a decision, or calls the model. Without `within`, the graph alone decides "
        "counterfactual fairness.",
    ),
)
