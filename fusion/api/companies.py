from flask import Blueprint, Response
from pydantic import Field

from fusion.api.exchange import Download
from fusion.companies import bundles, importing
from fusion.companies.importing import CompanyReport
from fusion.inputs import Query
from fusion.store.projects import Project

routes = Blueprint("companies", __name__)


class CompanyImport(Query):
    name: str = Field("package.zip", max_length=300, description="The file's name, whose ending gives its format.")
    dry_run: bool = False
    skip_existing: bool = False


@routes.post("/agents/import")
def load(project: Project, query: CompanyImport, body: bytes) -> CompanyReport:
    """Import the agentcompanies/v1 archive or Markdown file that is the body. Its agents start paused."""
    files = bundles.from_upload(query.name, body)
    return importing.load(project, files, dry_run=query.dry_run, skip_existing=query.skip_existing)


@routes.get("/agents/export")
def export(project: Project) -> Download:
    """Download the project's agents as an agentcompanies/v1 package, in a .zip."""
    from fusion.companies import exporting

    headers = {"Content-Disposition": "attachment; filename=agents.zip"}
    return Response(bundles.zipped(exporting.files(project)), mimetype="application/zip", headers=headers)
