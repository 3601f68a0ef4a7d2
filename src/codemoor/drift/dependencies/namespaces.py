"""Namespace packages, whose parts come in distributions of their own: `google.cloud.bigquery`."""

import re
from collections.abc import Collection

from codemoor.drift.dependencies.common import word_table, words
from codemoor.drift.dependencies.requirements import normalized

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


def is_namespace(dotted: str) -> bool:
    return dotted in _FAMILIES


class Member:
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


def member_of(dotted: str) -> Member | None:
    parts = dotted.split(".")
    for length in (2, 1):
        family, part = ".".join(parts[:length]), "".join(parts[length : length + 1])
        if family in _FAMILIES:
            is_own = part[:1].islower() and _API_VERSION.sub("", part) not in _FAMILIES[family]
            return Member(family, part) if is_own else None
    return None
