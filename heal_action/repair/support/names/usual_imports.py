"""Where common names are usually imported from. The interpreter is asked to confirm each import."""

from heal_action.analysis.imports import Import

PREFERRED_MODULES = (
    *("collections", "typing", "collections.abc", "dataclasses", "functools", "itertools", "pathlib", "enum", "abc"),
    *("contextlib", "datetime", "decimal", "fractions", "copy", "textwrap", "io", "pprint", "uuid", "unittest.mock"),
)
"""Standard modules whose members are mostly imported by name, best first."""

OTHER_MODULES = (
    *("math", "operator", "os.path", "time", "random", "statistics", "json", "re", "string", "types", "os", "sys"),
    *("heapq", "bisect", "urllib.parse", "tempfile", "shutil", "subprocess", "threading", "queue", "warnings"),
    *("concurrent.futures", "argparse", "importlib", "inspect", "logging", "base64", "hashlib", "glob", "fnmatch"),
    *("unittest", "weakref", "struct", "csv", "configparser", "numbers", "zoneinfo", "zipfile", "traceback", "http"),
    *("urllib.request", "urllib.error", "contextvars", "secrets", "difflib", "html", "getpass", "ipaddress", "shlex"),
    *("unicodedata", "binascii", "codecs", "keyword", "timeit", "array", "gettext", "calendar", "multiprocessing"),
    *("importlib.metadata", "importlib.util", "xml.etree", "graphlib", "pickle", "asyncio"),
)

ALIASES = {
    usual.bound: usual
    for usual in (
        *(Import("numpy", None, "np"), Import("numpy.typing", None, "npt"), Import("pandas", None, "pd")),
        *(Import("matplotlib.pyplot", None, "plt"), Import("matplotlib", None, "mpl"), Import("seaborn", None, "sns")),
        *(Import("polars", None, "pl"), Import("pyarrow", None, "pa"), Import("networkx", None, "nx")),
        *(Import("tensorflow", None, "tf"), Import("torch", "nn"), Import("torch.nn.functional", None, "F")),
        *(Import("jax.numpy", None, "jnp"), Import("scipy", None, "sp"), Import("xarray", None, "xr")),
        *(Import("sqlalchemy", None, "sa"), Import("streamlit", None, "st"), Import("plotly.express", None, "px")),
        *(Import("PIL", "Image"), Import("bs4", "BeautifulSoup"), Import("pydantic", "BaseModel")),
        *(Import("datetime", None, "dt"), Import("xml.etree.ElementTree", None, "ET"), Import("tkinter", None, "tk")),
        *(Import("multiprocessing", None, "mp"), Import("typing", None, "t"), Import("operator", None, "op")),
        *(Import("itertools", None, "it"), Import("os.path", None, "osp"), Import("unittest", "mock")),
    )
}

NEVER_IMPORTED = frozenset({"this", "antigravity", "idlelib", "turtledemo", "__main__", "__future__", "test"})
"""Importing these has side effects."""
