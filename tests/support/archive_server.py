"""NCBI and ENA on loopback, with faults on demand.

Replies of efetch, of GEO and ENA's file reports can be recorded ones. SRA's esearch and esummary replies are
SYNTHETIC: none was recorded, so they are built from the efetch records in the form that pysradb's source reads.
The projects that `add_experiment` builds, and all FASTQ files, are simulated.
"""

import gzip
import hashlib
import json
import random
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from bloodmark.settings.archive import ArchiveSettings

ADAPTER = "TGGAATTCTCGGGTGCCAAGG"
ERROR_PAGE = b"<html><body><h1>Service unavailable</h1></body></html>"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    silence: float = 0


INSERTS = ["".join(random.Random(i).choices("ACGT", k=22)) for i in range(60)]


def simulated_fastq(seed, reads=400, marker=False, quality=None):
    """Small-RNA reads of the INSERTS; with `marker`, the first five are a hundred times as common."""
    rng = random.Random(seed)
    weights = [rng.lognormvariate(0, 1) * (100 if marker and i < 5 else 1) for i in range(len(INSERTS))]
    records = []
    for number, insert in enumerate(rng.choices(INSERTS, weights, k=reads)):
        qualities = quality * 43 if quality else "".join(rng.choices("ADFHI", k=43))
        records.append(f"@simulated.{number}\n{insert}{ADAPTER}\n+\n{qualities}\n")
    return gzip.compress("".join(records).encode(), 1, mtime=0)


def synthetic_package(number, runs, attributes, project, biosample, layout, strategy):
    tags = "".join(
        f"<SAMPLE_ATTRIBUTE><TAG>{escape(tag)}</TAG><VALUE>{escape(value)}</VALUE></SAMPLE_ATTRIBUTE>"
        for tag, value in attributes.items()
    )
    return ElementTree.fromstring(f"""<EXPERIMENT_PACKAGE>
        <EXPERIMENT accession="SRX{number}"><TITLE>synthetic</TITLE><DESIGN><LIBRARY_DESCRIPTOR>
          <LIBRARY_STRATEGY>{strategy}</LIBRARY_STRATEGY><LIBRARY_SOURCE>TRANSCRIPTOMIC</LIBRARY_SOURCE>
          <LIBRARY_SELECTION>cDNA</LIBRARY_SELECTION><LIBRARY_LAYOUT><{layout}/></LIBRARY_LAYOUT>
        </LIBRARY_DESCRIPTOR></DESIGN>
        <PLATFORM><ILLUMINA><INSTRUMENT_MODEL>Simulated</INSTRUMENT_MODEL></ILLUMINA></PLATFORM></EXPERIMENT>
        <STUDY accession="SRP{project}">
          <IDENTIFIERS><EXTERNAL_ID namespace="BioProject">PRJNA{project}</EXTERNAL_ID></IDENTIFIERS></STUDY>
        <SAMPLE accession="SRS{biosample}">
          <IDENTIFIERS><EXTERNAL_ID namespace="BioSample">SAMN{biosample}</EXTERNAL_ID></IDENTIFIERS>
          <SAMPLE_ATTRIBUTES>{tags}</SAMPLE_ATTRIBUTES></SAMPLE>
        <RUN_SET>{"".join(f'<RUN accession="{run}" size="1000000"/>' for run in runs)}</RUN_SET>
        </EXPERIMENT_PACKAGE>""")


def synthetic_summary(package):
    def accession(record):
        return package.find(record).get("accession")

    def external(record, namespace):
        return package.findtext(f"{record}/IDENTIFIERS/EXTERNAL_ID[@namespace='{namespace}']", "")

    model = package.findtext(".//INSTRUMENT_MODEL")
    library = "".join(ElementTree.tostring(part, "unicode") for part in package.find(".//LIBRARY_DESCRIPTOR"))
    experiment = f"""<Summary><Title>t</Title><Platform instrument_model="{model}">ILLUMINA</Platform>
        <Statistics total_runs="1" total_spots="1" total_size="1"/></Summary>
        <Experiment acc="{accession("EXPERIMENT")}" name=""/><Study acc="{accession("STUDY")}" name=""/>
        <Organism taxid="0" ScientificName="{package.findtext(".//SCIENTIFIC_NAME", "simulated")}"/>
        <Sample acc="{accession("SAMPLE")}" name=""/><Instrument ILLUMINA="{model}"/>
        <Library_descriptor>{library}</Library_descriptor>
        <Bioproject>{external("STUDY", "BioProject")}</Bioproject>
        <Biosample>{external("SAMPLE", "BioSample")}</Biosample>"""
    runs = "".join(
        f'<Run acc="{run.get("accession")}" total_spots="{run.get("total_spots", "")}" total_bases=""/>'
        for run in package.iterfind("RUN_SET/RUN")
    )
    return {"expxml": experiment, "runs": runs}


class Archive:
    """`faults[name]` lists what the next requests for a utility or file get: replies, or changes to the true one."""

    def __init__(self):
        self.packages, self.searches, self.requests = [], [], []
        self.geo, self.ena, self.files = {}, {}, {}
        self.faults = defaultdict(list)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.archive = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        urls = dict.fromkeys(["eutils_url", "ena_portal_url", "ena_files_url"], self.url)
        self.settings = ArchiveSettings(**urls, attempts=3, backoff=0)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    @property
    def options(self):
        """The command-line arguments that point a run at this server."""
        changed = self.settings.model_dump(exclude_defaults=True)
        return [word for key, value in changed.items() for word in ("--set", f"archive.{key}={value}")]

    def add_package(self, package):
        words = set(re.findall(r"\w+", ElementTree.tostring(package, "unicode")))
        self.packages.append((words, package))

    def add_experiment(
        self, runs, attributes=None, project=1, biosample=None, layout="SINGLE", strategy="miRNA-Seq"
    ):
        number = len(self.packages) + 1
        self.add_package(
            synthetic_package(number, runs, attributes or {}, project, biosample or number, layout, strategy)
        )

    def add_files(self, run, files, project=1, **overrides):
        """List a run at ENA. `files` maps suffixes, such as "" or "_1", to contents."""
        named = {f"{run}{suffix}.fastq.gz": content for suffix, content in files.items()}
        self.files |= named
        self.ena[run] = {
            "run_accession": run,
            "study_accession": f"PRJNA{project}",
            "fastq_ftp": ";".join(f"ftp.sra.ebi.ac.uk/vol1/fastq/{run}/{name}" for name in named),
            "fastq_md5": ";".join(hashlib.md5(content).hexdigest() for content in named.values()),
            "fastq_bytes": ";".join(str(len(content)) for content in named.values()),
        } | overrides

    def asked(self, name):
        return [query for asked, query in self.requests if asked == name]

    def answer(self, name, query):
        self.requests.append((name, query))
        utilities = {"esearch": self.esearch, "esummary": self.esummary, "efetch": self.efetch}
        reply = (utilities | {"filereport": self.filereport}).get(name, lambda _: self.file(name, query))(
            query
        )
        fault = self.faults[name].pop(0) if self.faults[name] else reply
        return fault(reply) if callable(fault) else fault

    def esearch(self, query):
        terms = set(query["term"].split(" OR "))
        if query["db"] == "gds":
            found = [record for term in terms for record in self.geo.get(term, [])]
        else:
            found = [package for words, package in self.packages if terms & words]
        self.searches.append(found)
        result = {
            "count": str(len(found)),
            "retstart": "0",
            "querykey": "1",
            "webenv": str(len(self.searches)),
        }
        return Reply(json.dumps({"esearchresult": result}).encode())

    def page(self, query):
        found = list(enumerate(self.searches[int(query["WebEnv"]) - 1]))
        return found[int(query["retstart"]) :][: int(query["retmax"])]

    def esummary(self, query):
        describe = dict if query["db"] == "gds" else synthetic_summary
        records = {str(uid): describe(record) for uid, record in self.page(query)}
        return Reply(json.dumps({"result": {"uids": list(records), **records}}).encode())

    def efetch(self, query):
        packages = b"".join(ElementTree.tostring(package) for _, package in self.page(query))
        return Reply(b"<EXPERIMENT_PACKAGE_SET>" + packages + b"</EXPERIMENT_PACKAGE_SET>")

    def filereport(self, query):
        rows = [
            row for run, row in self.ena.items() if query["accession"] in (run, row.get("study_accession"))
        ]
        # Not in the order asked for, which clients must not rely on.
        fields = sorted(query["fields"].split(","))
        lines = [fields, *([row.get(name, "") for name in fields] for row in rows)]
        return (
            Reply("".join("\t".join(line) + "\n" for line in lines).encode()) if rows else Reply(status=204)
        )

    def file(self, name, query):
        if name not in self.files:
            return Reply(status=404)
        content, start = self.files[name], query["start"]
        if not start:
            return Reply(content)
        if start >= len(content):
            return Reply(status=416)
        return Reply(
            content[start:], 206, {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
        )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        name = address.path.rpartition("/")[2].removesuffix(".fcgi")
        reply = self.server.archive.answer(name, dict(parse_qsl(address.query or form), start=start))
        if reply.silence:
            threading.Event().wait(reply.silence)
        try:
            self.send_response(reply.status)
            for header, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(header, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut_at])
        except ConnectionError:
            self.close_connection = True

    do_POST = do_GET

    def log_message(self, *_):
        pass
