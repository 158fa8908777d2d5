"""The report as typed values. Their names and meanings are those of docs/report.schema.json."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class LinkEnd:
    node: str | None
    switch: str | None
    port: str | None


@dataclass(frozen=True)
class Place:
    """A rank, device, node, link or switch. What is not known is None."""

    kind: Literal["rank", "device", "node", "link", "switch"]
    node: str | None
    host: str | None
    rank: int | None
    device: int | None
    pid: int | None
    address: str | None
    switch: str | None
    ends: tuple[LinkEnd, ...]


@dataclass(frozen=True)
class Evidence:
    """A line of input. Its time is as the log has it, without a zone and perhaps without a year."""

    node: str | None
    file: str
    line: int | None
    time: str | None
    text: str


@dataclass(frozen=True)
class Step:
    """One step from a cause to its symptoms."""

    id: str | None
    summary: str
    time: str | None
    evidence: Evidence | None


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["failed", "degraded", "healthy", "inconclusive"]
    phase: Literal["init", "link-setup", "execution"] | None
    category: str | None
    confidence: Literal["high", "medium", "low"]
    summary: str
    why: str | None
    certainty: str | None
    culprits: tuple[Place, ...]
    victim_ranks: tuple[int, ...]
    chain: tuple[Step, ...]
    evidence: tuple[Evidence, ...]
    advice: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    id: str
    role: Literal["cause", "symptom", "harmless"]
    category: str
    confidence: Literal["high", "medium", "low"]
    summary: str
    explanation: str | None
    where: tuple[Place, ...]
    evidence: tuple[Evidence, ...]
    advice: tuple[str, ...]
    count: int
    cleared: bool
    began: str | None
    ended: str | None
    figures: Mapping[str, float | None] = field(hash=False)
    chain: tuple[Step, ...]


@dataclass(frozen=True)
class Job:
    """A job's attempt, or an inference instance."""

    name: str
    attempt: int
    verdict: Verdict
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True)
class Missing:
    what: str
    where: tuple[Place, ...]


@dataclass(frozen=True)
class Coverage:
    files_read: int
    bytes_read: int
    skipped: tuple[Skipped, ...]
    missing: tuple[Missing, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """`json` is the whole report as the program wrote it, with the keys that have no attribute here."""

    verdict: Verdict
    codes: tuple[str, ...]
    findings: tuple[Finding, ...]
    jobs: tuple[Job, ...]
    coverage: Coverage
    json: Mapping[str, Any] = field(repr=False, compare=False)


def _pick(data: Mapping[str, Any], keys: str) -> dict[str, Any]:
    return {key: data[key] for key in keys.split()}


def _places(places: list[Any]) -> tuple[Place, ...]:
    return tuple(
        Place(
            **_pick(place, "kind node host rank device pid"),
            address=place.get("address"),
            switch=place.get("switch"),
            ends=tuple(LinkEnd(**_pick(end, "node switch port")) for end in place.get("ends", ())),
        )
        for place in places
    )


def _evidence(quote: Mapping[str, Any]) -> Evidence:
    return Evidence(**_pick(quote, "node file line time text"))


def _grounds(claim: Mapping[str, Any]) -> dict[str, Any]:
    """What verdicts and findings share."""
    return {
        **_pick(claim, "category confidence summary"),
        "evidence": tuple(map(_evidence, claim["evidence"])),
        "advice": tuple(claim["advice"]),
        "chain": tuple(
            Step(**_pick(step, "id summary time"), evidence=step["evidence"] and _evidence(step["evidence"]))
            for step in claim["chain"]
        ),
    }


def _ranks(ranges: str | None) -> tuple[int, ...]:
    bounds = [part.split("-") for part in ranges.split(",")] if ranges else []
    return tuple(rank for ends in bounds for rank in range(int(ends[0]), int(ends[-1]) + 1))


def _verdict(verdict: Mapping[str, Any]) -> Verdict:
    return Verdict(
        **_pick(verdict, "outcome phase why certainty"),
        **_grounds(verdict),
        culprits=_places(verdict["culprits"]),
        victim_ranks=_ranks(verdict["victim_ranks"]),
    )


def to_report(data: Mapping[str, Any]) -> Report:
    """Keys that a later release adds are ignored."""
    if data["schema"] != "faultline.report/1":
        raise ValueError(f"it is of the format {data['schema']}")
    coverage = data["coverage"]
    return Report(
        verdict=_verdict(data["verdict"]),
        codes=tuple(data["codes"]),
        findings=tuple(
            Finding(
                **_pick(finding, "id role explanation count cleared began ended figures"),
                **_grounds(finding),
                where=_places(finding["where"]),
            )
            for finding in data["findings"]
        ),
        jobs=tuple(
            Job(job["name"], job["attempt"], _verdict(job["verdict"]), tuple(job.get("files", ())))
            for job in data["jobs"]
        ),
        coverage=Coverage(
            **_pick(coverage, "files_read bytes_read"),
            skipped=tuple(Skipped(one["file"], one["reason"]) for one in coverage["skipped"]),
            missing=tuple(Missing(one["what"], _places(one["where"])) for one in coverage["missing"]),
            notes=tuple(coverage["notes"]),
        ),
        json=data,
    )
