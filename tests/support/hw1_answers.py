"""hw1's answer keys as computed by R 4.2 and NumPy 2.4, and helpers to build answers."""

MODELS = ("linear", "quadratic", "cubic")


def by_model(*values):
    return dict(zip(MODELS, values, strict=True))


def round_values(value, digits=3):
    if isinstance(value, dict):
        return {name: round_values(item, digits) for name, item in value.items()}
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


ANSWER_KEYS_BY_ROUTE = {
    "r": {
        "a": 0.8,
        "b": {"mean_x": -0.16766630649, "mean_y": -0.47194975659},
        "c": by_model(11.2935500032, 11.2207626685, 11.1979655167),
        "d": by_model(9.2937756423, 9.5831551547, 9.6481923533),
        "e": 8.9721194753,
        "f": by_model(9.3128362553, 9.3010112214, 9.5134633814),
        "g": by_model(28, 65, 7),
        "h": by_model(8, 79, 13),
        "i": by_model(19, 71, 10),
        "j": by_model(8, 80, 12),
    },
    "r/noise-first": {
        "a": 0.8,
        "b": {"mean_x": 0.14192585067, "mean_y": -1.1722813973},
        "c": by_model(8.309881545, 8.0677380869, 7.9896212466),
        "d": by_model(9.2224929586, 9.1724318566, 9.2775611414),
        "e": 8.8497119735,
        "f": by_model(9.1561268132, 9.1312572011, 9.3129806766),
        "g": by_model(34, 55, 11),
        "h": by_model(8, 79, 13),
        "i": by_model(15, 71, 14),
        "j": by_model(17, 73, 10),
    },
    "r/row-by-row": {
        "a": 0.8,
        "b": {"mean_x": 0.088985358163, "mean_y": -1.098971723},
        "c": by_model(10.807558201, 10.8003120362, 10.7885367896),
        "d": by_model(9.3097193557, 9.2650102942, 9.2963054703),
        "e": 9.0809875034,
        "f": by_model(9.320987569, 9.3862047056, 9.6673960033),
        "g": by_model(47, 48, 5),
        "h": by_model(14, 71, 15),
        "i": by_model(23, 69, 8),
        "j": by_model(21, 71, 8),
    },
    "r/at-once": {
        "d": by_model(9.2937756423, 9.5831551547, 9.6481923533),
        "e": 8.9721194753,
        "f": by_model(9.2355472357, 9.1799812247, 9.3465724475),
        "g": by_model(22, 61, 17),
        "i": by_model(6, 73, 21),
        "j": by_model(19, 62, 19),
    },
    "numpy": {
        "d": by_model(9.34069, 9.541117, 9.525765),
        "e": 9.163129,
        "g": by_model(43, 50, 7),
        "i": by_model(22, 70, 8),
        "j": by_model(32, 58, 10),
    },
    "numpy/noise-first": {
        "d": by_model(9.284025, 9.242201, 9.382212),
        "e": 9.091566,
        "g": by_model(41, 52, 7),
        "i": by_model(21, 70, 9),
        "j": by_model(23, 68, 9),
    },
    "numpy-legacy": {
        "d": by_model(9.115537, 9.185671, 9.244202),
        "e": 8.871937,
        "g": by_model(50, 41, 9),
        "i": by_model(28, 60, 12),
        "j": by_model(28, 66, 6),
    },
    "numpy-legacy/noise-first": {
        "d": by_model(9.37845, 9.492283, 9.438896),
        "e": 9.093357,
        "g": by_model(44, 47, 9),
        "i": by_model(27, 62, 11),
        "j": by_model(30, 60, 10),
    },
}
ANSWER_KEY = ANSWER_KEYS_BY_ROUTE["r"]
