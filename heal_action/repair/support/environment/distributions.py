"""Which distribution provides a module. Nothing here is looked up in an index, where anyone can claim a name."""

import re
import sys

from heal_action.analysis.import_graph import module_names
from heal_action.analysis.references import prefixes
from heal_action.project.dependencies import normalised
from heal_action.project.project import Project

# The usual distribution comes first; the others provide the same module.
_RENAMED = """
attr=attrs bs4=beautifulsoup4 cv2=opencv-python,opencv-python-headless,opencv-contrib-python Crypto=pycryptodome
Cryptodome=pycryptodomex dateutil=python-dateutil decouple=python-decouple discord=discord.py dns=dnspython
docx=python-docx dotenv=python-dotenv faiss=faiss-cpu,faiss-gpu fitz=PyMuPDF git=GitPython github=PyGithub
gitlab=python-gitlab google.cloud.bigquery=google-cloud-bigquery google.cloud.storage=google-cloud-storage
google.auth=google-auth google.oauth2=google-auth google.protobuf=protobuf googleapiclient=google-api-python-client
grpc=grpcio jose=python-jose jwt=PyJWT kafka=kafka-python ldap=python-ldap magic=python-magic
multipart=python-multipart MySQLdb=mysqlclient mysql.connector=mysql-connector-python nacl=PyNaCl OpenSSL=pyOpenSSL
PIL=Pillow pptx=python-pptx psycopg2=psycopg2-binary,psycopg2 pydantic_settings=pydantic-settings
rest_framework=djangorestframework ruamel.yaml=ruamel.yaml serial=pyserial skimage=scikit-image sklearn=scikit-learn
slugify=python-slugify socketio=python-socketio telegram=python-telegram-bot usb=pyusb websocket=websocket-client
win32api=pywin32 win32com=pywin32 wx=wxPython xdist=pytest-xdist yaml=PyYAML zmq=pyzmq bson=pymongo Bio=biopython
azure.identity=azure-identity azure.storage.blob=azure-storage-blob mpl_toolkits=matplotlib
"""
_SAME_NAME = """
aiofiles aiohttp alembic anthropic anyio arrow asyncpg attrs bcrypt boto3 botocore celery certifi chardet
click colorama cryptography django docker docutils duckdb faker fastapi feedparser filelock flask freezegun gevent
h5py httpx humanize hypothesis idna jinja2 joblib jsonschema loguru lxml markdown markupsafe matplotlib
more_itertools msgpack msgspec networkx nltk numba numpy openai openpyxl orjson packaging pandas paramiko pendulum
platformdirs playwright plotly polars psutil psycopg pyarrow pydantic pygame pygments pymongo pymysql pypdf pytest
pytest_asyncio pytz redis regex requests responses rich scipy scrapy seaborn selenium sentry_sdk shapely
simplejson six slack_sdk sqlalchemy starlette statsmodels streamlit structlog sympy tabulate tenacity tensorflow
termcolor toml tomli tomli_w tomlkit torch tornado tqdm transformers typer typing_extensions ujson urllib3 uvicorn
websockets werkzeug xarray xlrd xlsxwriter xmltodict
"""
_KNOWN = {name: [name.replace("_", "-")] for name in _SAME_NAME.split()} | {
    module: names.split(",") for module, _, names in (pair.partition("=") for pair in _RENAMED.split())
}
# Declared, these are installed like any other. Undeclared, the code is better moved off them.
_DEPRECATED = {"pkg_resources": ["setuptools"], "distutils": ["setuptools"]}


def is_third_party(module: str, project: Project) -> bool:
    """False for a module that is Python's, or that is or was the project's own."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names and top not in _DEPRECATED:
        return False
    # A module inside a package counts only if it has just moved: `app/yaml.py` does not provide `yaml`.
    files = set(project.python_files)
    moved = [path for change in project.changes if change.old != change.new for path in change.paths]
    if any(top in (name.partition(".")[0] for name in module_names(path)) for path in moved if path.endswith(".py")):
        return False
    matches = (re.fullmatch(rf"(.*/|){top}(?:\.py|/__init__\.py)|(src/|){top}/.*", path) for path in files)
    return all(f"{match[1] or match[2] or ''}__init__.py" in files for match in matches if match)


def imported_name(module: str, statement: str) -> str:
    """Python names the first part that it misses, such as `google`, so the rest comes from the statement."""
    found = re.match(r"\s*(?:from\s+([\w.]+)\s+import\s+\(?(\w+)|import\s+([\w.]+))", statement)
    whole = ".".join(filter(None, found.groups())) if found else ""
    return whole if whole.startswith(f"{module}.") else module


def known(name: str) -> list[str]:
    return next((_KNOWN[prefix] for prefix in prefixes(name) if prefix in _KNOWN), [])


def providers(name: str) -> list[str]:
    """The normalised names under which a project would declare it, likeliest first."""
    top = name.partition(".")[0]
    variants = (f"python-{top}", f"py{top}", f"{top}-python", f"{top}-py", f"{top}-binary", f"django-{top}")
    return [normalised(form) for form in (*known(name), *_DEPRECATED.get(top, ()), *prefixes(name), *variants)]
