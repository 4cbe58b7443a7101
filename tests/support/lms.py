"""Stand-ins for Moodle, Canvas, Brightspace and Blackboard, as strict as each is known to be.

They sign and check with PyJWT, which Cutline does not use. Their issuers are only names: every
address that is called is on loopback.
"""

import re
import secrets
from datetime import datetime, timedelta
from functools import cache

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from httpx import Response

from cutline.clock import utc_now
from tests.support.receivers import Receiver

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DL = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
ROLES = "http://purl.imsglobal.org/vocab/lis/v2/"
LEARNER, INSTRUCTOR = f"{ROLES}membership#Learner", f"{ROLES}membership#Instructor"
ALL_SCOPES = [
    SCOPE + name for name in ("score", "lineitem", "lineitem.readonly", "result.readonly")
]


@cache
def rsa_key(name):
    return rsa.generate_private_key(65537, 2048)


class Refusal(Exception):
    pass


def require(condition, status, message):
    if not condition:
        raise Refusal(status, message)


class StandIn:
    """What the standard asks of any LMS."""

    issuer = "https://lms.example"
    audience = None  # the token URL
    line_item_query = ""
    unknown_user_status = 400

    def __init__(self, tool_url, clock=utc_now):
        self.tool_url, self.clock = tool_url, clock
        self.client_id, self.deployment_id, self.kid = secrets.token_hex(6), "7", "first"
        self.scopes = list(ALL_SCOPES)
        self.students, self.tokens, self.scores, self.line_items = set(), {}, {}, []
        self.lose_replies = False
        self.server = Receiver(self.answer)
        self.server.start()
        self.url = self.server.url

    def settings(self):
        return {
            "name": type(self).__name__,
            "issuer": self.issuer,
            "client_id": self.client_id,
            "deployment_ids": [self.deployment_id],
            "authorization_url": f"{self.url}/auth",
            "token_url": f"{self.url}/token",
            "token_audience": self.audience,
            "jwks_url": f"{self.url}/jwks",
            "frame_origins": [self.url],
        }

    def login_form(self, user="ana"):
        return {
            "iss": self.issuer,
            "login_hint": user,
            "client_id": self.client_id,
            "target_link_uri": f"{self.tool_url}/lti/launch",
        }

    def claims(self, nonce, exam=None, user="ana", roles=(LEARNER,), link="1", course="c1"):
        now = int(self.clock().timestamp())
        self.students.add(user)
        return {
            "iss": self.issuer,
            "aud": self.client_id,
            "sub": user,
            "name": f"{user.title()} Student",
            "iat": now,
            "exp": now + 60,
            "nonce": nonce,
            f"{LTI}message_type": "LtiResourceLinkRequest",
            f"{LTI}version": "1.3.0",
            f"{LTI}deployment_id": self.deployment_id,
            f"{LTI}target_link_uri": f"{self.tool_url}/lti/launch",
            f"{LTI}roles": list(roles),
            f"{LTI}resource_link": {"id": link, "title": f"Week {link}"},
            f"{LTI}context": {"id": course, "title": f"Course {course}"},
            f"{LTI}custom": {"cutline_exam": exam["id"]} if exam else [],
            AGS: self.grade_service(link),
        }

    def grade_service(self, link):
        line_item = f"{self.url}/items/{link}{self.line_item_query}"
        return {"scope": self.scopes, "lineitems": f"{self.url}/items", "lineitem": line_item}

    def sign(self, claims):
        return jwt.encode(claims, rsa_key(self.kid), "RS256", {"kid": self.kid})

    def open_tool_message(self, token, audience):
        """Like Moodle, fetch the tool's keys while the tool waits for an answer."""
        keys = httpx.get(f"{self.tool_url}/lti/jwks", verify=False, trust_env=False).json()["keys"]
        key = next(key for key in keys if key["kid"] == jwt.get_unverified_header(token)["kid"])
        options = {"verify_iat": False, "verify_exp": False}
        claims = jwt.decode(token, jwt.PyJWK(key), ["RS256"], options, audience=audience)
        require(claims["iat"] <= self.clock().timestamp() + 5 < claims["exp"], 400, "out of date")
        require(claims["iss"] == self.client_id, 400, "wrong issuer")
        return claims

    def grade(self, user="ana", link="1"):
        return self.scores.get((link, user), {}).get("scoreGiven")

    def calls(self, ending):
        return [call for call in self.server.calls if call.path.endswith(ending)]

    def answer(self, call):
        first, *rest = call.path.strip("/").split("/")
        try:
            require(call.headers.get("user-agent"), 403, "no User-Agent")
            return getattr(self, f"on_{first}")(call, *rest)
        except Refusal as refusal:
            return Response(refusal.args[0], json={"error": refusal.args[1]})
        except jwt.PyJWTError as error:
            return Response(400, json={"error": "invalid_client", "why": str(error)})

    def on_jwks(self, call):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(rsa_key(self.kid).public_key(), as_dict=True)
        return Response(200, json={"keys": [{"kty": "OKP", "kid": "x"}, {**key, "kid": self.kid}]})

    def on_token(self, call):
        form = call.form
        require(form["grant_type"] == "client_credentials", 400, "unsupported_grant_type")
        require(form["client_assertion_type"].endswith(":jwt-bearer"), 400, "invalid_request")
        claims = self.open_tool_message(
            form["client_assertion"], self.audience or f"{self.url}/token"
        )
        require(claims["sub"] == self.client_id and claims["jti"] not in self.tokens, 400, "reused")
        self.tokens[claims["jti"]] = set(form["scope"].split()) & set(self.scopes)
        require(self.tokens[claims["jti"]], 400, "invalid_scope")
        return Response(200, json={"access_token": claims["jti"], "expires_in": 3600})

    def need(self, call, scope):
        token = call.headers.get("authorization", "").removeprefix("Bearer ")
        require(SCOPE + scope in self.tokens.get(token, ()), 401, f"the token lacks {scope}")

    def on_items(self, call, link=None, service=None):
        if link is None:
            return self.list_line_items(call) if call.method == "GET" else self.add_line_item(call)
        if service == "results":
            self.need(call, "result.readonly")
            user = call.query["user_id"]
            held = {"userId": user, "resultScore": self.grade(user, link), "resultMaximum": 100}
            return Response(200, json=[held])
        self.need(call, "score")
        require(
            call.headers["content-type"] == "application/vnd.ims.lis.v1.score+json", 400, "type"
        )
        score = call.json
        require(score["userId"] in self.students, self.unknown_user_status, "no such student")
        require(re.search(r"\.\d{3}(Z|\+00:00)$", score["timestamp"]), 400, "timestamp")
        self.take_score(call, score, self.scores.get((link, score["userId"])))
        self.scores[link, score["userId"]] = score
        return None if self.lose_replies else Response(200)

    def take_score(self, call, score, held):
        require(
            "scoreGiven" not in score or score["gradingProgress"] == "FullyGraded", 400, "blank"
        )
        require("scoreGiven" not in score or "scoreMaximum" in score, 422, "no maximum")

    def list_line_items(self, call):
        """One to a page, and unfiltered."""
        self.need(call, "lineitem.readonly")
        page = int(call.query.get("page", 0))
        more = page + 1 < len(self.line_items)
        headers = {"Link": f'<{self.url}/items?page={page + 1}>; rel="next"'} if more else {}
        return Response(200, json=self.line_items[page : page + 1], headers=headers)

    def add_line_item(self, call):
        self.need(call, "lineitem")
        require(call.headers["content-type"].endswith("v2.lineitem+json"), 400, "type")
        self.line_items.append({**call.json, "id": f"{self.url}/items/made{len(self.line_items)}"})
        return Response(201, json=self.line_items[-1])

    def configuration(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/auth",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/jwks",
            "registration_endpoint": f"{self.url}/register",
        }

    def on_configuration(self, call):
        return Response(200, json=self.configuration())

    def on_register(self, call):
        require(call.headers["authorization"] == "Bearer once", 401, "invalid token")
        require(len(self.calls("/register")) == 1, 401, "token_already_used")
        self.tool = tool = call.json
        require(tool["token_endpoint_auth_method"] == "private_key_jwt", 400, "auth method")
        require(tool["response_types"] == ["id_token"], 400, "response types")
        require(tool["redirect_uris"] == [f"{self.tool_url}/lti/launch"], 400, "redirect URIs")
        require(tool[TOOL]["domain"] in tool[TOOL]["target_link_uri"], 400, "domain")
        self.scopes = tool["scope"].split()
        return Response(200, json=self.registered(tool))

    def registered(self, tool):
        return {**tool, "client_id": self.client_id}


def moment(score):
    return datetime.fromisoformat(score["timestamp"])


class Moodle(StandIn):
    line_item_query = "?type_id=7"

    def login_form(self, user="ana"):
        return {**super().login_form(user), "lti_message_hint": '{"cmid":3,"launchid":"a&b=c d"}'}

    def take_score(self, call, score, held):
        super().take_score(call, score, held)
        require(call.query == {"type_id": "7"}, 403, "no type_id")
        later = not held or int(moment(score).timestamp()) > int(moment(held).timestamp())
        require(later, 409, "Refusing score with an earlier timestamp")

    def registered(self, tool):
        settings = {**tool[TOOL], "deployment_id": self.deployment_id}
        return {**super().registered(tool), "application_type": ["web"], TOOL: settings}


class Canvas(StandIn):
    issuer = "https://canvas.instructure.com"
    unknown_user_status = 422
    allowed_submissions = 100
    submissions = 0
    closed = None  # why the course takes no grades

    def login_form(self, user="ana"):
        return {**super().login_form(user), "deployment_id": self.deployment_id}

    def open_tool_message(self, token, audience):
        keys = httpx.get(f"{self.tool_url}/lti/jwks", verify=False, trust_env=False).json()["keys"]
        require(all((key["alg"], key["use"]) == ("RS256", "sig") for key in keys), 400, "bad JWK")
        return super().open_tool_message(token, audience)

    def take_score(self, call, score, held):
        super().take_score(call, score, held)
        require(not self.closed, 422, self.closed)
        require(not held or moment(score) >= moment(held), 400, "timestamp before last updated")
        submitted = score.get("submission", {}).get("submittedAt", score["timestamp"])
        require(
            datetime.fromisoformat(submitted) < self.clock() + timedelta(minutes=1), 400, "future"
        )
        if score.get(f"{self.issuer}/lti/submission", {}).get("new_submission", True):
            require(self.submissions < self.allowed_submissions, 422, "no attempts are left")
            self.submissions += 1

    def passed(self, user="ana"):
        return self.grade(user) > 0

    def configuration(self):
        product = {"product_family_code": "canvas"}
        return {
            **super().configuration(),
            "authorization_server": "canvas.instructure.com",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": product,
        }

    def on_configuration(self, call):
        require(call.headers.get("authorization") == "Bearer once", 401, "no token")
        return super().on_configuration(call)


class Brightspace(StandIn):
    audience = "https://api.brightspace.com/auth/token"
    unknown_user_status = 404

    def grade_service(self, link):
        return {"scope": self.scopes, "lineitems": f"{self.url}/items"}

    def configuration(self):
        return {**super().configuration(), "authorization_server": self.audience}


class Blackboard(StandIn):
    issuer = "https://blackboard.com"

    def open_tool_message(self, token, audience):
        claims = super().open_tool_message(token, audience)
        require(claims.get("sub"), 400, "sub is required")
        return claims
