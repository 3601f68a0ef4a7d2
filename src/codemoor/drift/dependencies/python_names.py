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
    yaml=pyyaml PIL=pillow,pil cv2=opencv-python,opencv-contrib-python,opencv bs4=beautifulsoup4 sklearn=scikit-learn
    skimage=scikit-image dateutil=python-dateutil dotenv=python-dotenv,django-dotenv jwt=pyjwt jose=python-jose
    attr=attrs OpenSSL=pyopenssl Crypto=pycryptodome,pycrypto Cryptodome=pycryptodomex nacl=pynacl serial=pyserial
    usb=pyusb zmq=pyzmq git=gitpython github=pygithub gitlab=python-gitlab MySQLdb=mysqlclient,mysql-python
    mysql=mysql-connector-python,mysql-connector bson=pymongo gridfs=pymongo dns=dnspython docx=python-docx
    pptx=python-pptx fitz=pymupdf magic=python-magic,file-magic multipart=python-multipart slugify=python-slugify
    socks=pysocks websocket=websocket-client socketio=python-socketio engineio=python-engineio grpc=grpcio
    grpc_tools=grpcio-tools grpc_status=grpcio-status google.protobuf=protobuf googleapiclient=google-api-python-client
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
    aiodns aiofiles aiogram aiohttp aiokafka aiomysql aioredis aiosqlite alembic altair amqp aniso8601 annotated_types
    anthropic anyio appdirs apscheduler arrow asgiref astroid astropy async_timeout asyncpg attrs authlib babel backoff
    bcrypt beanie billiard bitarray black bleach blinker bokeh boltons boto3 botocore bottle brotli build cachecontrol
    cachetools catboost cattrs cbor2 celery cerberus certifi cffi channels chardet charset_normalizer cherrypy chromadb
    cleo click cloudpickle colorama coloredlogs colorlog confluent_kafka cookiecutter coverage croniter cryptography
    cssselect cycler cython dash dask dataclasses_json datasets decorator deepdiff defusedxml deprecated diffusers dill
    diskcache distlib distro dj_database_url django django_extensions django_redis docker docopt docutils dramatiq
    drf_spectacular drf_yasg duckdb dulwich dynaconf einops elasticsearch email_validator emoji eventlet exceptiongroup
    fabric faker fakeredis falcon fastapi fastavro fastjsonschema feedparser filelock fire firebase_admin flake8 flask
    flask_cors flask_login flask_migrate flask_sqlalchemy flask_wtf folium freezegun fsspec gensim geopandas geopy
    gevent gradio graphene graphviz greenlet gunicorn h11 h2 h5py hatchling html5lib httpcore httplib2 httpx
    huggingface_hub humanize hypercorn hypothesis idna imageio importlib_metadata importlib_resources inflect inflection
    invoke ipykernel ipython ipywidgets isodate isort itsdangerous jax jedi jinja2 jmespath joblib jsonpickle jsonschema
    keyring kombu kubernetes langchain langchain_community langchain_core langchain_openai langgraph lark ldap3 libcst
    librosa lightgbm litellm locust loguru lxml lz4 mako markupsafe marshmallow matplotlib mcp minio mistune mkdocs
    mlflow mock mongoengine more_itertools moto motor mpmath msal msgpack msgspec multidict mypy mypy_extensions natsort
    nbconvert nbformat neo4j nest_asyncio netaddr networkx nltk nox numba numpy oauthlib ollama omegaconf onnx
    onnxruntime openai openpyxl orjson packaging pandas parameterized paramiko parsel passlib pathspec peewee pendulum
    pexpect phonenumbers pika pint platformdirs playwright plotly pluggy polars posthog prettytable prometheus_client
    prompt_toolkit psutil psycopg pyarrow pyasn1 pycountry pycurl pydantic pydantic_core pydantic_settings pydub
    pyflakes pygame pygments pylint pymemcache pymongo pymysql pyodbc pyotp pyparsing pypdf pypdf2 pyperclip pyproj
    pyqt5 pyqt6 pyramid pyside6 pyspark pytest pytest_asyncio pytest_mock pytz qdrant_client qrcode quart questionary
    rapidfuzz ray redis regex reportlab requests requests_mock requests_oauthlib requests_toolbelt responses respx rich
    rq rsa s3fs safetensors sanic schedule scipy scrapy seaborn selenium semver sendgrid sentence_transformers
    sentencepiece sentry_sdk shapely shellingham simplejson six slack_sdk sniffio sortedcontainers soundfile spacy
    sphinx sqlalchemy sqlmodel sqlparse starlette statsmodels streamlit stripe structlog supabase sympy tabulate
    tenacity tensorflow termcolor textual tiktoken timm tldextract tokenizers toml tomli tomli_w tomlkit toolz
    torchaudio torchvision tornado tox tqdm traitlets transformers trio trustme twilio twisted typeguard typer
    typing_extensions tzdata tzlocal ujson unidecode urllib3 uvicorn uvloop validators virtualenv voluptuous waitress
    wandb watchdog watchfiles wcwidth weasyprint websockets werkzeug whitenoise wrapt wtforms xarray xgboost xlrd
    xlsxwriter xmltodict xxhash yarl yfinance zipp zstandard
""")

# Distributions that are run or plugged in. If they are imported at all, it is by a name like their own.
TOOLS = words("""
    python pip setuptools wheel ruff pyright ty twine pre-commit pre-commit-uv prek uv poetry poetry-core pdm
    pdm-backend flit flit-core hatch uv-build maturin bandit codespell pycodestyle pydocstyle autopep8 yapf furo
    myst-parser towncrier bump2version bumpversion pip-tools check-manifest codecov coveralls ipdb jupyter jupyterlab
    notebook mkdocstrings basedpyright pyupgrade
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
