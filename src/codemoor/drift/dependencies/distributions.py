"""Which import names a set of distributions gives, may give, or cannot give."""

import re
import sys
from collections.abc import Collection
from functools import cache, cached_property

from codemoor.drift.dependencies.common import word_table, words
from codemoor.drift.dependencies.python_manifests import Requirements, normalized

STANDARD = sys.stdlib_module_names | words("""
    __main__ __builtin__ aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils
    dummy_threading formatter fpectl imghdr imp lib2to3 macpath mailcap msilib nis nntplib ossaudiodev parser pipes
    smtpd sndhdr spwd sunau symbol telnetlib test uu xdrlib profiling BaseHTTPServer CGIHTTPServer ConfigParser Cookie
    DocXMLRPCServer HTMLParser Queue ScrolledText SimpleHTTPServer SimpleXMLRPCServer SocketServer StringIO Tkinter
    UserDict UserList UserString anydbm cPickle cStringIO commands compiler cookielib copy_reg dbhash dumbdbm
    dummy_thread exceptions future_builtins gdbm htmlentitydefs htmllib httplib markupbase md5 mimetools new popen2 repr
    rfc822 robotparser sets sgmllib sha thread tkFileDialog tkFont tkMessageBox ttk urllib2 urlparse whichdb xmlrpclib
""")

# From the installer, the operating system, or the program that runs the file.
FROM_THE_HOST = words("""
    setuptools pkg_resources pip wheel bpy bmesh mathutils gdb lldb uwsgi uwsgidecorators mod_wsgi maya hou nuke unreal
    sublime sublime_plugin vim java javax org com System clr js pyodide pyodide_js micropip pyscript gi apt apt_pkg dbus
    rpm dnf yum selinux idaapi idc idautils qgis arcpy FreeCAD rospy rclpy micropython machine utime board awsglue
    dbutils xbmc renpy
""")
RUN_BY = word_table("noxfile.py=nox fabfile.py=fabric conf.py=sphinx,docutils conanfile.py=conan,conans toxfile.py=tox")

NAMESPACES = words("""
    google azure zope jaraco backports ruamel opentelemetry sphinxcontrib oslo plone collective repoze flufl aws_cdk
    llama_index snowflake databricks mpl_toolkits nvidia
""")

# The usual distribution comes first.
RENAMED = word_table("""
    yaml=pyyaml PyQt5=pyqt5,pyqt sip=sip,pyqt5,pyqt functorch=torch BioSQL=biopython PIL=pillow,pil
    cv2=opencv-python,opencv-contrib-python,opencv bs4=beautifulsoup4 sklearn=scikit-learn skimage=scikit-image
    dateutil=python-dateutil dotenv=python-dotenv,django-dotenv jwt=pyjwt jose=python-jose attr=attrs OpenSSL=pyopenssl
    Crypto=pycryptodome,pycrypto Cryptodome=pycryptodomex nacl=pynacl serial=pyserial usb=pyusb zmq=pyzmq git=gitpython
    github=pygithub gitlab=python-gitlab MySQLdb=mysqlclient,mysql-python mysql=mysql-connector-python,mysql-connector
    bson=pymongo gridfs=pymongo dns=dnspython docx=python-docx pptx=python-pptx fitz=pymupdf
    magic=python-magic,file-magic multipart=python-multipart slugify=python-slugify socks=pysocks
    websocket=websocket-client socketio=python-socketio engineio=python-engineio grpc=grpcio grpc_tools=grpcio-tools
    grpc_status=grpcio-status google.protobuf=protobuf googleapiclient=google-api-python-client
    rest_framework=djangorestframework rest_framework_simplejwt=djangorestframework-simplejwt
    corsheaders=django-cors-headers environ=django-environ,environ-config django_filters=django-filter
    debug_toolbar=django-debug-toolbar allauth=django-allauth storages=django-storages crispy_forms=django-crispy-forms
    decouple=python-decouple _pytest=pytest py=pytest xdist=pytest-xdist factory=factory-boy argon2=argon2-cffi
    markdown_it=markdown-it-py frontmatter=python-frontmatter pymdownx=pymdown-extensions material=mkdocs-material
    telegram=python-telegram-bot discord=discord-py,py-cord kafka=kafka-python ldap=python-ldap
    memcache=python-memcached cassandra=cassandra-driver,scylla-driver snappy=python-snappy wx=wxpython OpenGL=pyopengl
    Bio=biopython pylab=matplotlib mpl_toolkits=matplotlib torch=torch,pytorch airflow=apache-airflow osgeo=gdal
    umap=umap-learn whisper=openai-whisper pythonjsonlogger=python-json-logger speech_recognition=speechrecognition
    ffmpeg=ffmpeg-python win32api=pywin32,pypiwin32 win32con=pywin32,pypiwin32 win32com=pywin32,pypiwin32
    win32file=pywin32,pypiwin32 pywintypes=pywin32,pypiwin32 pythoncom=pywin32,pypiwin32 past=future pyximport=cython
    strawberry=strawberry-graphql graphql=graphql-core paho=paho-mqtt pdfminer=pdfminer-six imblearn=imbalanced-learn
    xdg=pyxdg,xdg-base-dirs vcr=vcrpy tlz=toolz mypyc=mypy blackd=black editor=python-editor opensearchpy=opensearch-py
    weaviate=weaviate-client pinecone=pinecone,pinecone-client faiss=faiss-cpu psycopg2=psycopg2,psycopg2-binary
    keras=keras,tensorflow slack=slackclient,slack-sdk cpuinfo=py-cpuinfo
""")

# Each is imported by its own name, and by no other but those above.
SAME_NAME = words("""
    accelerate aioboto3 aiobotocore aiodns aiofiles aiogram aiohttp aiokafka aiolimiter aiomysql aioredis aiosignal
    aiosmtplib aiosqlite alembic altair amqp aniso8601 annotated_types anthropic anyio apispec appdirs apscheduler
    argcomplete arrow asgiref astroid astropy asttokens async_timeout asyncpg asyncssh attrdict attrs authlib autobahn
    babel backcall backoff bcrypt beanie bidict billiard binaryornot bitarray black bleach blessed blinker bokeh boltons
    boto boto3 botocore bottle brotli build cachecontrol cachelib cachetools cairosvg catboost cattrs cbor2 cchardet
    celery cerberus certifi cffi cfgv channels chardet charset_normalizer cherrypy chromadb cleo click cloudinary
    cloudpickle cohere colorama coloredlogs colorlog commonmark configargparse configobj confluent_kafka constantly
    contourpy cookiecutter coverage crashtest croniter cryptography cssselect cssutils cvxpy cycler cyclopts cython
    cytoolz dacite daphne dash dask dataclasses_json datadog datasets dateparser ddtrace debugpy decorator deepdiff
    defusedxml deprecated deprecation diffusers dill dirty_equals diskcache distlib distributed distro dj_database_url
    django django_celery_beat django_celery_results django_countries django_extensions django_redis docker docopt
    docstring_parser docutils dramatiq drf_spectacular drf_yasg duckdb dulwich dynaconf ecdsa einops elasticsearch
    elevenlabs email_validator emoji environs eventlet exceptiongroup execnet executing fabric faker fakeredis falcon
    fastapi fastavro fastcore fasteners fastjsonschema fastmcp fastparquet feedparser filelock fiona fire firebase_admin
    flake8 flaky flask flask_admin flask_babel flask_caching flask_cors flask_jwt_extended flask_limiter flask_login
    flask_mail flask_migrate flask_restful flask_socketio flask_sqlalchemy flask_wtf flatbuffers folium fonttools
    freezegun frozendict frozenlist fsspec ftfy funcy furl fuzzywuzzy gcsfs gdown gensim geoip2 geopandas geopy gevent
    glom gql gradio graphene graphviz greenlet griffe groq gspread gunicorn gymnasium h11 h2 h5py hatchling hiredis
    holidays hpack html2text html5lib httpcore httplib2 httptools httpx httpx_sse huggingface_hub humanfriendly humanize
    hvac hypercorn hyperlink hypothesis icalendar idna ijson imageio importlib_metadata importlib_resources inflect
    inflection iniconfig inline_snapshot inquirer installer instructor invoke ipdb ipykernel ipython ipywidgets iso8601
    isodate isort itemadapter itsdangerous jax jedi jieba jinja2 jira jmespath joblib jsonlines jsonpatch jsonpath_ng
    jsonpickle jsonpointer jsonref jsonschema jupyter_client jupyter_core jupyter_server kaleido keyring kombu kornia
    kubernetes langchain langchain_anthropic langchain_community langchain_core langchain_openai
    langchain_text_splitters langdetect langgraph langsmith lark ldap3 libcst librosa lightgbm litellm lmdb locust
    logfire loguru looseversion lxml lz4 mako markdown markdown2 markdownify markupsafe marshmallow matplotlib maxminddb
    mcp mdurl minio mistralai mistune mkdocs mlflow mmh3 mock mongoengine monotonic more_itertools moto motor moviepy
    mpmath msal msgpack msgspec multidict munch mutagen mypy mypy_extensions nanoid narwhals natsort nbclient nbconvert
    nbformat neo4j nest_asyncio netaddr netcdf4 netifaces networkx nh3 nltk nodeenv nox numba numexpr numpy numpydoc
    oauthlib olefile ollama omegaconf onnx onnxruntime openai openpyxl optuna oracledb orjson packaging pandas
    parameterized paramiko parsel parso passlib pathspec patsy pbr pdf2image pdfplumber peewee peft pendulum pexpect
    pgvector phonenumbers pickleshare pika pikepdf pint pkginfo platformdirs playwright plotly pluggy ply polars pooch
    portalocker posthog praw premailer prettytable prometheus_client prompt_toolkit protego psutil psycopg ptyprocess
    pyarrow pyasn1 pyaudio pyautogui pybind11 pycodestyle pycountry pycparser pycurl pydantic pydantic_core
    pydantic_settings pydash pydeck pydot pydub pyee pyfakefs pyfiglet pyflakes pygame pygit2 pyglet pygments pyhocon
    pyjson5 pylint pymemcache pymilvus pymongo pymssql pymysql pynput pyodbc pyotp pyparsing pypdf pypdf2 pyperclip
    pyproj pyproject_hooks pyqt5 pyqt6 pyramid pyrsistent pyside6 pyspark pytesseract pytest pytest_asyncio
    pytest_django pytest_httpx pytest_mock pytimeparse pytorch_lightning pytz pyzbar qdrant_client qrcode quart
    questionary queuelib rapidfuzz rasterio ray rdflib redis referencing regex replicate reportlab requests
    requests_mock requests_oauthlib requests_toolbelt resend resolvelib responses respx retrying rich rich_click rollbar
    rq rsa rtree s3fs sacremoses safetensors sanic schedule scipy scp scrapy seaborn secretstorage selenium
    semantic_version semver send2trash sendgrid sentence_transformers sentencepiece sentry_sdk service_identity
    setproctitle sh shap shapely shellingham shortuuid simplejson six slack_sdk slowapi smart_open sniffio
    snowballstemmer sortedcontainers soundfile soupsieve spacy sphinx sqlalchemy sqlalchemy_utils sqlglot sqlmodel
    sqlparse sse_starlette starlette statsmodels stevedore streamlit stripe structlog supabase sympy syrupy tablib
    tabulate tblib tenacity tensorboard tensorflow termcolor testcontainers testfixtures texttable textual thefuzz
    threadpoolctl thrift tifffile tiktoken time_machine timm tinycss2 tinydb tldextract tokenizers toml tomli tomli_w
    tomlkit toolz torchaudio torchmetrics torchvision tornado tox tqdm trafilatura traitlets transformers trimesh trio
    trove_classifiers trustme truststore tweepy twilio twisted typeguard typer typing_extensions typing_inspect
    typing_inspection tzdata tzlocal ujson unidecode unidiff uritemplate urllib3 userpath uvicorn uvloop validators vine
    virtualenv voluptuous w3lib wagtail waitress wandb watchdog watchfiles wcmatch wcwidth weasyprint web3 webargs
    webcolors webencodings webob websockets webtest werkzeug whitenoise wrapt wsproto wtforms xarray xgboost xlrd
    xlsxwriter xlwt xmlschema xmltodict xxhash yarl yfinance yt_dlp zarr zeep zeroconf zipp zstandard
""")

# Distributions that are run or plugged in. If they are imported at all, it is by a name like their own.
TOOLS = words("""
    python pip setuptools wheel ruff pyright ty twine pre-commit pre-commit-uv prek uv poetry poetry-core pdm
    pdm-backend flit flit-core hatch uv-build maturin bandit codespell pydocstyle autopep8 yapf furo myst-parser
    towncrier bump2version bumpversion pip-tools check-manifest codecov coveralls jupyter jupyterlab notebook
    mkdocstrings mkdocstrings-python alabaster autoflake commitizen deptry diff-cover doc8 docformatter flower
    gha-update import-linter interrogate mike nbsphinx pep8-naming pip-audit pipdeptree poethepoet pydata-sphinx-theme
    pyinstaller pyproject-fmt safety scriv taskipy typos vulture yamllint zizmor basedpyright pyupgrade
""")
TOOL_PREFIXES = ("types-", "pytest-", "flake8-", "sphinx", "mkdocs", "tox-", "hatch-", "setuptools-", "pylint-")

# Extras whose names do not say what they bring.
BUNDLES = word_table("""
    fastapi:standard=uvicorn,httpx,jinja2,python-multipart,email-validator
    fastapi:all=uvicorn,httpx,jinja2,python-multipart,email-validator,itsdangerous,pyyaml,ujson,orjson,pydantic-settings
    uvicorn:standard=uvloop,httptools,websockets,watchfiles,python-dotenv,pyyaml pydantic:email=email-validator
    psycopg:pool=psycopg-pool pyjwt:crypto=cryptography httpx:http2=h2 requests:socks=pysocks typer:all=rich,shellingham
    starlette:full=httpx,itsdangerous,jinja2,python-multipart,pyyaml dask:complete=distributed
    mcp:cli=typer,python-dotenv
""")

# What a distribution's own manual tells its users to import, without listing it.
PARTS_OF = word_table("""
    aiohttp=multidict,yarl boto3=botocore celery=kombu django=asgiref fastapi=pydantic,starlette flask-migrate=alembic
    flask=click,itsdangerous,jinja2,markupsafe,werkzeug flask-sqlalchemy=sqlalchemy flask-wtf=wtforms jinja2=markupsafe
    pydantic=pydantic_core pydantic-settings=pydantic requests=urllib3 sphinx=docutils sqlmodel=pydantic,sqlalchemy
    aioboto3=botocore aiobotocore=botocore fabric=invoke langchain=langchain_core langgraph=langchain_core
    motor=bson,pymongo quart=werkzeug
""")

# Each part below one of these is a distribution. Any member of the family brings the parts after `=`.
_FAMILIES = word_table("""
    google=api,api_core,appengine,auth,cloud,colab,iam,logging,longrunning,oauth2,protobuf,resumable_media,rpc,type,ai
    google.cloud=client,core,environment_vars,exceptions,location,obsolete,operation,audit
    azure=ai,common,communication,core,data,keyvault,mgmt,monitor,search,storage
    azure.ai= azure.communication= azure.data= azure.keyvault= azure.mgmt=core azure.monitor= azure.search=
    azure.storage=common
    opentelemetry.exporter= opentelemetry.propagators=composite,textmap
    opentelemetry.instrumentation=auto_instrumentation,dependencies,distro,instrumentor,propagators,utils,version
    llama_index.embeddings= llama_index.llms= llama_index.readers= llama_index.vector_stores=
    airflow.providers=common,fab,ftp,http,imap,smtp,sqlite,standard
    backports= databricks= flufl= jaraco= repoze= ruamel= snowflake= sphinxcontrib= zope=
""")
_RENAMED = {
    "airflow-providers": "apache-airflow-providers",
    "databricks-sql": "databricks-sql-connector",
    "google-cloud-resourcemanager": "google-cloud-resource-manager",
    "google-cloud-secretmanager": "google-cloud-secret-manager",
    "google-cloud-sql": "cloud-sql-python-connector",
    "snowflake-connector": "snowflake-connector-python",
    "snowflake-snowpark": "snowflake-snowpark-python",
}
_API_VERSION = re.compile(r"_v\d\w*$")
_COMMON_WORDS = words("apache api client core py python sdk")

_BUILD = re.compile(
    r"(?:-(?:binary|bin|cpu|gpu|cuda\w*|cu\d+|rocm|macos|headless|nightly|slim|lite|base|skinny|simd|ng|ce|cffi|compat"
    r"|community|essentials|silicon|directml|openvino))+$"
)
_AFFIX = re.compile(r"^(?:python3?-|py-?|django-|apache-)|(?:-python3?|-?py|-sdk|-client|-?\d+)$")
_KNOWN = {*map(normalized, SAME_NAME), *(name for names in RENAMED.values() for name in names), *TOOLS}


def is_namespace(dotted: str) -> bool:
    return dotted in _FAMILIES


class NamespaceMember:
    """The part of a namespace that an import names."""

    def __init__(self, family: str, part: str) -> None:
        self.module = f"{family}.{part}"
        self._family = normalized(family)
        self._part = normalized(_API_VERSION.sub("", part))
        name = f"{_RENAMED.get(self._family, self._family)}-{self._part}"
        self.distribution = _RENAMED.get(name, name)

    def is_among(self, names: Collection[str]) -> bool:
        return any(name.replace("-", "") == self.distribution.replace("-", "") for name in names)

    def may_come_with(self, listed: Collection[str], extras: Collection[str]) -> bool:
        """With a distribution of the whole family, or with a relative or an extra that is named much like it."""
        family = set(self._family.split("-"))
        relatives = [name for name in listed if not family.isdisjoint(name.split("-"))]
        if any(f"{self._family}-".startswith(f"{name}-") for name in (*relatives, *extras)):
            return True
        if "google" in family and ("gcp" in extras or "firebase-admin" in listed):
            return True
        own = {word for name in (*relatives, *extras) for word in name.split("-")} - family - _COMMON_WORDS
        return any(len(word) > 2 and word in self._part.replace("-", "") for word in own)


def member_of(dotted: str) -> NamespaceMember | None:
    parts = dotted.split(".")
    for length in (2, 1):
        family, part = ".".join(parts[:length]), "".join(parts[length : length + 1])
        if family in _FAMILIES:
            is_own = part[:1].islower() and _API_VERSION.sub("", part) not in _FAMILIES[family]
            return NamespaceMember(family, part) if is_own else None
    return None


_KNOWN -= {"pywin32", "pypiwin32", "gdal"}  # The tables hold a few of their many names.


class Distributions:
    def __init__(self, manifests: list[Requirements], imported: Collection[str]) -> None:
        """`imported` holds the plain spelling of every top-level name that the project imports."""
        self._imported = imported
        self._listed = {name for manifest in manifests for name in manifest.packages}
        self._names = self._listed | {manifest.name for manifest in manifests if manifest.name}
        for name, extra in (extra for manifest in manifests for extra in manifest.extras):
            if all(name != manifest.name for manifest in manifests):
                self._names.update(BUNDLES.get(f"{name}:{extra}", ()), [extra, f"{name}-{extra}", *extra.split("-")])
        self._names |= {_BUILD.sub("", name) for name in self._names}
        self._spellings = {spelling for name in self._names for spelling in _spellings(name)}
        self.give = cache(self._give)

    def _give(self, dotted: str) -> bool:
        if member := member_of(dotted):
            return member.is_among(self._names)
        parts = dotted.split(".")
        starts = [".".join(parts[:length]) for length in range(1, 5 if parts[0] in NAMESPACES else 3)]
        if any(not self._names.isdisjoint(RENAMED.get(start, ())) for start in starts):
            return True
        if is_known(parts[0]) and parts[0] not in NAMESPACES:
            return not self._names.isdisjoint(_usual_names(parts[0]))
        return any(plain(start) in self._spellings for start in starts)

    def bring(self, top: str) -> bool:
        """True for a part of a listed framework, and for the host of a listed plugin."""
        is_host = top == "pytest" and any(name.startswith("pytest-") for name in self._names)
        return is_host or any(top in PARTS_OF.get(name, ()) for name in self._names)

    def may_give(self, dotted: str) -> bool:
        if member := member_of(dotted):
            return member.may_come_with(self._listed, self._names - self._listed)
        top = dotted.partition(".")[0]
        if top in NAMESPACES and ".".join(dotted.split(".")[:2]) not in RENAMED:
            return self._has_stranger or any(plain(top) in plain(name) for name in self._names)
        strangers = [name for name in self._names if name not in _KNOWN]
        if is_known(top):
            # A fork keeps the import name, and puts a word of its own before it.
            return any(
                name.endswith(f"-{normalized(top)}") and self._is_stranger(name) and not name.startswith("django-")
                for name in strangers
            )
        return self._has_stranger or any(_resemble(top, name) for name in self._listed if name in strangers)

    @cached_property
    def _has_stranger(self) -> bool:
        return any(map(self._is_stranger, self._listed))

    def _is_stranger(self, name: str) -> bool:
        """Its import names are not in the tables, and the project imports nothing that is spelled like it."""
        if _BUILD.sub("", name) in _KNOWN or name.startswith(TOOL_PREFIXES) or name.endswith("-stubs"):
            return False
        return name.partition("-")[0] not in NAMESPACES and not any(one in self._imported for one in _spellings(name))


def is_known(top: str) -> bool:
    return top in RENAMED or top in NAMESPACES or top.lower() in SAME_NAME


def usual_distribution(dotted: str) -> str | None:
    """When it is not named like the import."""
    parts = dotted.split(".")
    names = RENAMED.get(".".join(parts[:2])) or RENAMED.get(parts[0])
    return names[0] if names and names[0] != normalized(parts[0]) else None


def plain(name: str) -> str:
    return normalized(name).replace("-", "")


def _usual_names(top: str) -> list[str]:
    name = normalized(top)
    return [name, f"python-{name}", f"{name}-py", f"{name}-python"]


@cache
def _spellings(name: str) -> frozenset[str]:
    return frozenset(map(plain, (name, _AFFIX.sub("", name), _AFFIX.sub("", name, count=1), _BUILD.sub("", name))))


def _resemble(top: str, name: str) -> bool:
    if plain(top) in plain(name):
        return True
    return any(len(word) > 3 and word in plain(top) for word in _AFFIX.sub("", name).split("-"))
