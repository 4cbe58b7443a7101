"""`lti1p3platform`, an LMS written by others, which frames Cutline on another site.

Cutline is at 127.0.0.1 and the LMS at localhost. As with Canvas, the site that frames is not the
origin that authorizes and stores.
"""

from html import escape
from urllib.parse import urlencode

from cryptography.hazmat.primitives import serialization
from httpx import Response
from lti1p3platform.framework.fastapi.oidc_login import FastAPIOIDCLogin
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

from tests.support.exams import created
from tests.support.lms import INSTRUCTOR, LEARNER, rsa_key
from tests.support.receivers import receiving

STORAGE = """<script>
window.kept = {};
addEventListener("message", ({data, source, origin}) => {
  const [, verb] = data.subject.match(/^PREFIXlti\\.(put|get)_data$/) ?? [];
  if (verb === "put") kept[origin + data.key] = data.value;
  const reply = {...data, subject: data.subject + ".response", value: kept[origin + data.key]};
  if (verb) source.postMessage(reply, origin);
});
</script>"""
CAPABILITIES = """<script>
addEventListener("message", ({data, source, origin}) => source.postMessage({
  subject: data.subject + ".response", message_id: data.message_id,
  supported_messages: ["put", "get"].map(v => ({subject: `lti.${v}_data`, frame: "storage"})),
}, origin));
</script>"""


class Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **parameters):
        return self._registration


class Login(FastAPIOIDCLogin):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint


class Wrapped(Request):
    def build_metadata(self, call):
        body = call.json if call.body else None
        return {
            "method": call.method,
            "get_data": call.query,
            "headers": call.headers,
            "json": body,
        }


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, data):
        fields = "".join(
            f'<input name={n} value="{escape(data[n])}">' for n in ("id_token", "state")
        )
        form = f'<form method=post action="{data["launch_url"]}">{fields}</form>'
        return Response(200, html=f"{form}<script>document.forms[0].submit()</script>")


class Grades(AssignmentsGradesService):
    find_lineitems = find_lineitem = create_lineitem = None
    update_lineitem = delete_lineitem = get_results = None

    def update_score(self, line_item_id, score):
        self.scores[score["userId"]] = score["scoreGiven"] / score["scoreMaximum"]
        return UpdateScoreStatus.SUCCESS


class Platform:
    def __init__(self, campus, client_id):
        self.tool, self.scores, self.logins = campus.site.url, {}, 0
        self.link = {"custom": {"cutline_exam": campus.quiz["id"]}}
        self.storage_target, self.prefix = None, ""
        site, sso = (campus.cleanup.enter_context(receiving(self.answer)) for _ in range(2))
        self.site, self.sso = f"http://localhost:{site.port}", f"http://localhost:{sso.port}"
        self.services = sso.url
        pem, key = serialization.Encoding.PEM, rsa_key("first")
        private = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
        registration = Registration().set_iss("https://platform.example").set_client_id(client_id)
        registration.set_deployment_id("1").set_oidc_login_url(f"{self.tool}/lti/login")
        registration.set_launch_url(f"{self.tool}/lti/launch")
        registration.set_deeplink_launch_url(f"{self.tool}/lti/launch")
        registration.set_platform_private_key(private.decode())
        registration.set_platform_public_key(public.decode())
        registration.set_tool_key_set(campus.browser().get("/lti/jwks").json())
        self.config = Configuration(registration=registration)
        self.settings = {
            "name": "Independent LMS",
            "issuer": "https://platform.example",
            "client_id": client_id,
            "deployment_ids": ["1"],
            "authorization_url": f"{self.sso}/auth",
            "token_url": f"{self.services}/token",
            "jwks_url": f"{self.services}/jwks",
            "frame_origins": [self.site],
        }
        self.id = created(campus.api.post("/lti/platforms", json=self.settings))["id"]

    def course_url(self, user, hint="link", site=None):
        return f"{site or self.site}/course?{urlencode({'user': user, 'hint': hint})}"

    def open(self, page, user, hint="link", site=None):
        page.goto(self.course_url(user, hint, site))
        return page.frame_locator("#tool")

    def answer(self, call):
        return getattr(self, call.path.split("/")[1], lambda _: Response(404))(call)

    def course(self, call):
        login = Login(None, self.config)
        login.set_lti_message_hint(call.query["hint"])
        url = login.prepare_preflight_url(call.query["user"])
        url += f"&lti_storage_target={self.storage_target}" if self.storage_target else ""
        storage = f'<iframe name=storage src="{self.sso}/storage" hidden></iframe>'
        tool = f'<iframe id=tool src="{escape(url)}" width=900 height=650></iframe>'
        return Response(200, html=CAPABILITIES + storage + tool)

    def storage(self, call):
        return Response(200, html=STORAGE.replace("PREFIX", self.prefix))

    def auth(self, call):
        self.logins += 1
        user, launch = call.query["login_hint"], Launch(Wrapped(call), self.config)
        launch.set_user_data(user, [INSTRUCTOR if user == "teacher" else LEARNER], user.title())
        launch.set_launch_context_claim("c1", context_title="Arithmetic")
        if call.query["lti_message_hint"] == "choose":
            launch.set_dl(
                f"{self.site}/chosen", accept_types={"ltiResourceLink"}, extra_data={"a": 1}
            )
        else:
            launch.set_resource_link_claim("r1")
            launch.set_custom_parameters_claim(self.link["custom"])
            launch.set_ags(f"{self.services}/items", f"{self.services}/items/1")
        return launch.lti_launch()

    def chosen(self, call):
        (self.link,) = self.config.validate_deeplinking_resp(call.form)
        return Response(200, html=f"<h1>Added {self.link['title']}</h1>")

    def jwks(self, call):
        return Response(200, json=self.config.get_jwks())

    def token(self, call):
        return Response(200, json=self.config.get_access_token(call.form))

    def items(self, call):
        grades = Grades(Wrapped(call), self.config, f"{self.services}/items")
        grades.scores = self.scores
        return Response(grades.handle_resp(grades.handle_update_score, line_item_id="1").code)
