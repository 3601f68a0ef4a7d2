"""Import names, and the distributions that bring them."""

import sys

from codemoor.drift.dependencies.common import word_table, words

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
