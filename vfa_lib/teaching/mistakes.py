"""What a mistake is, and the slips of Python and NumPy that every exercise recognises.

Mistakes about the subject are in `sets/`, beside the exercises in which they can first be made.
"""


class Mistake:
    """What a mistake is called, the understanding that repairs it, and the ways to make it.

    Each of `edits` is "right text -> wrong text", or several joined by " && ". It applies to every
    exercise whose rule holds that text. `error` is a pattern for an exception that it causes.
    """

    def __init__(self, key: str, label: str, explanation: str, *edits: str, error: str = ""):
        self.key, self.label, self.explanation = key, label, explanation
        self.edits, self.error = edits, error


CHANGED = Mistake(
    "changed-argument",
    "a changed argument",
    "The caller still needs its arrays. `w += step` overwrites the caller's array, "
    "while `w = w + step` makes a new one.",
)
NOT_IN_PLACE = Mistake(
    "not-in-place",
    "an update that is missing, or not made in place",
    "This function must change the arrays that it is given. Write `w += step`, or `E[:] = …`. "
    "`w = w + step` makes a new array, which the caller never sees.",
)
SIMILAR_NAMES = [
    *[(name, f"{name}_next") for name in "sax"],
    ("alpha", "gamma"),
    ("alpha", "lam"),
    ("gamma", "lam"),
    ("w", "h"),
]
LISTS = "steps", "states", "draws"

SLIPS = [
    CHANGED,
    NOT_IN_PLACE,
    Mistake(
        "update-lost",
        "weights that are returned unchanged",
        "See that the update is stored, and that you return the array in which you stored it.",
        "return w -> return w0",
    ),
    Mistake(
        "star-for-at",
        "`*` where `@`, or a sum, is needed",
        "`*` multiplies entry by entry, and adds nothing up. An inner or matrix product is `@`.",
        "@ -> *",
    ),
    Mistake(
        "inner-product",
        "an inner product in place of an outer one",
        "In NumPy, `p @ q` of two vectors is a number, even with `.T`. pqᵀ is `np.outer(p, q)`.",
        "np.outer -> np.dot",
    ),
    Mistake(
        "elementwise-product",
        "an elementwise product in place of an outer one",
        "In NumPy, `p * q` of two vectors is a vector, even with `.T`. pqᵀ is `np.outer(p, q)`.",
        "np.outer -> np.multiply",
    ),
    Mistake(
        "missing-axis",
        "a missing `axis`",
        "Without `axis=`, a max, a mean or a sum is taken over the whole array.",
        "(axis=0) -> ()",
        "(axis=1) -> ()",
    ),
    Mistake(
        "wrong-axis",
        "the wrong `axis`",
        "`axis=1` gives a result for each row, and `axis=0` one for each column.",
        "axis=0 -> axis=1",
        "axis=1 -> axis=0",
    ),
    Mistake(
        "place-for-value",
        "`argmax` in place of `max`, or `argmin` of `min`",
        "`argmax` says where the largest entry is. `max` says how large it is.",
        ".max( -> .argmax(",
        ".min( -> .argmin(",
    ),
    Mistake(
        "min-for-max",
        "`min` and `max` mixed up",
        "See whether the larger or the smaller is wanted. To cap a number from above, use `min`.",
        ".max( -> .min(",
        ".argmax( -> .argmin(",
        "min( -> max(",
    ),
    Mistake(
        "return-in-loop",
        "a loop that ends after its first turn",
        "Look at the indentation of `return`: it belongs after the loop, not in it.",
        "\n    return ->\n        return",
    ),
    Mistake(
        "last-turn-only",
        "a loop of which only the last turn counts",
        "Each turn must build on the one before. Look for `=` in place of `+=`, for a result "
        "that the next turn does not use, or for a line that is indented too little.",
        "+= -> =",
        "mu @ errors**2 -> mu[-1] * errors[-1] ** 2",
        "X.T @ (mu * errors) -> X[-1] * mu[-1] * errors[-1]",
        "\n        w = ->\n    w =",
        "w = w + -> w = w0 +",
        "\n        A += ->\n    A += && \n        b += ->\n    b +=",
        "\n        b += ->\n    b +=",
    ),
    Mistake(
        "loop-off-by-one",
        "a loop that is one turn short or long",
        "`range(a, b)` starts at a, and stops before b. Going down to 0 needs b = −1.",
        *[f"in {name}: -> in {name}[{part}]:" for name in LISTS for part in (":-1", "1:")],
        *[
            f"range({n}) -> range({n} - 1)"
            for n in ("T", "iterations", "n_actions", "limit", "tilings")
        ],
        *[f"range({n}) -> range(1, {n})" for n in ("T", "n_actions")],
        *[f"range({n}) -> range({n} + 1)" for n in ("iterations", "limit")],
    ),
    Mistake(
        "inverted-flag",
        "a condition that is the wrong way round",
        "See which branch is taken when the flag is true.",
        *[f"if {flag} -> if not {flag}" for flag in ("terminal", "last", "double")],
        "np.where(terminal -> np.where(~terminal",
    ),
    Mistake(
        "tilde-on-a-bool",
        "`~` in place of `not`",
        "In Python, `~True` is −2 and `~False` is −1. Write `not terminal`.",
        "0 if terminal else gamma -> -(1 + terminal) * gamma",
    ),
    Mistake(
        "whole-numbers",
        "a result cut to whole numbers",
        "`//` drops the fraction, and so does storing into an array of integers.",
        " / -> //",
        "return w -> return np.trunc(w)",
        "G[t] = -> G = G.astype(int); G[t] =",
        "return G -> return np.trunc(G)",
        error="Cannot cast ufunc .* to dtype..int",
    ),
    Mistake(
        "not-a-power",
        "`*` or `^` in place of `**`",
        "In Python, a to the power n is `a ** n`.",
        "** -> *",
        error=r"bitwise_xor|for \^",
    ),
    Mistake(
        "swapped-results",
        "results in the wrong order",
        "The docstring gives their order.",
        *[f"return {a}, {b} -> return {b}, {a}" for a, b in ("wh", "Ab", ("first", "second"))],
    ),
    Mistake(
        "missing-transpose",
        "a missing transpose",
        "Write down the shape of each factor, and which index is summed.",
        ".T ->",
    ),
    Mistake(
        "flipped-sign",
        "a term with the wrong sign",
        "Compare each + and − with the equation. A − before a bracket changes every sign in it.",
        " - -> +",
        " + -> -",
    ),
    *[
        Mistake(
            f"{used}-for-{meant}",
            f"`{used}` in place of `{meant}`",
            "Compare each name in your code with the equation.",
            f"{meant} -> {used}",
        )
        for pair in SIMILAR_NAMES
        for meant, used in (pair, pair[::-1])
    ],
    # Found only in the student's own code, by `repair`
    Mistake(
        "indentation",
        "a line with the wrong indentation",
        "See whether it belongs inside the loop or the `if`, or after it.",
    ),
    Mistake(
        "reset-in-loop",
        "a line that should come before its loop",
        "It runs again on every turn, and so undoes what the last turn did.",
    ),
    Mistake(
        "not-reset-in-loop",
        "a value that is set only once",
        "It must be set again on every turn of the loop that follows.",
    ),
    Mistake(
        "lines-out-of-order",
        "lines in the wrong order",
        "One of them uses a value from before, or from after, another changes it.",
    ),
    Mistake("set-for-add", "`=` in place of `+=`", "`=` throws away what was there."),
    Mistake("add-for-set", "`+=` in place of `=`", "The right-hand side is the whole new value."),
    Mistake(
        "shared-array",
        "two names for one array",
        "`=` does not make a second array. `.copy()` does.",
    ),
    Mistake(
        "loop-left-early",
        "a loop that leaves out some of its work",
        "`break` ends the whole loop, and `continue` skips the rest of a turn.",
    ),
    Mistake(
        "whole-tuple",
        "all that `lstsq` returns",
        "It returns four things, and the weights are the first.",
    ),
    Mistake(
        "brackets",
        "a missing or misplaced bracket",
        "`*`, `/` and `@` bind before `+` and `-`, and those before `if … else`.",
    ),
    Mistake(
        "wrong-operator", "the wrong operator", "Compare each `*`, `/` and `@` with the equation."
    ),
    Mistake(
        "off-by-one",
        "an index or a number that is off by one",
        "Try the first and the last turn on paper.",
    ),
    Mistake(
        "backward-list",
        "a list that is in reverse order",
        "Lists that are used together must run in the same direction.",
    ),
    Mistake(
        "wrong-name",
        "one name in place of another",
        "Compare each name with the equation, and see where it was last set.",
    ),
    # Found by the exception that they cause
    Mistake(
        "array-as-condition",
        "a whole array used as one condition",
        "`if`, `not` and Python's `max` want one number. For arrays there are `np.where`, `~` and "
        "`np.maximum`.",
        error="truth value of an array",
    ),
    Mistake(
        "float-as-index",
        "a float used as an index or a count",
        "An index must be an integer. `/` and `np.floor` give floats, and `max` gives a value, "
        "where `argmax` gives its place.",
        error="only integers, slices|used as indices must be of int|indices must be integers|"
        "float(64)?' object cannot be interpreted as an integer",
    ),
    Mistake(
        "shape-without-brackets",
        "a shape without its own brackets",
        "A shape is one argument: `np.zeros((d, d))`.",
        error=r"Cannot interpret '\d+' as a data type",
    ),
    Mistake(
        "list-for-array",
        "a list used as an array",
        "Arithmetic on a list does not work entry by entry. Make it an array with `np.array`.",
        error="multiply sequence by non-int|unsupported operand.*'list'",
    ),
    Mistake(
        "method-not-called",
        "a method that is named, but not called",
        "`w.copy` is the method itself. `w.copy()` calls it.",
        error="'builtin_function_or_method'",
    ),
    Mistake(
        "round-brackets",
        "round brackets after an array or a number",
        "Indexing needs square brackets, as in `x[s]`, and a product needs its `*`.",
        error="'(numpy.\\w+|float|int|list)' object is not callable",
    ),
    Mistake(
        "wrong-count",
        "the wrong number of names on the left of `=` or `in`",
        "There must be one name for each thing that is unpacked. The text lists them.",
        error="values to unpack",
    ),
]
