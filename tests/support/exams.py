"""Make banks and exams, and sit them, over REST.

Item `Qn` asks for n + 1, so that a test can answer from the question alone.
"""

import re


def bank_csv(count=60, *, calibrated=True):
    header = "item,question,A,B,C,D,answer,topic" + (",p_fail,p_pass" if calibrated else "")
    rows = [header]
    for n in range(1, count + 1):
        options = [n + 1 + position - n % 4 for position in range(4)]
        cells = [f"Q{n}", f"What is {n} + 1?", *options, "ABCD"[n % 4], ("odd", "even")[n % 2 - 1]]
        parameters = [0.3 + n % 5 / 50, 0.75 + n % 7 / 50] if calibrated else []
        rows.append(",".join(map(str, cells + parameters)))
    return "\n".join(rows)


def created(response):
    assert response.status_code == 201, response.text
    return response.json()


def refusal(response):
    """The status and code of a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


def upload_bank(api, text=None, filename="sums.csv"):
    return created(api.post("/banks", files={"file": (filename, text or bank_csv())}))


def adaptive_exam(api, text=None, **fields):
    source = {"calibration_id": upload_bank(api, text)["calibration_id"]}
    return created(api.post("/exams", json={"title": "Sums", **source, **fields}))


def fixed_exam(api, text=None, **fields):
    bank = upload_bank(api, text or bank_csv(4, calibrated=False))
    exam = {"title": "Sums", "bank_id": bank["id"], "cut_scores": ["75%"]}
    return created(api.post("/exams", json=exam | fields))


def start(api, exam, examinee="candidate-1", **fields):
    new = {"examinee": examinee, **fields}
    return created(api.post(f"/exams/{exam['id']}/attempts", json=new))


def option_for(item, right=True):
    total = str(int(re.search(r"(\d+) \+ 1", item["html"])[1]) + 1)
    texts = {
        option["id"]: re.sub("<.*?>", "", option["html"]).strip() for option in item["options"]
    }
    return next(option_id for option_id, text in texts.items() if (text == total) == right)


def put_step(api, attempt, **body):
    return api.put(f"/attempts/{attempt['id']}/steps/{attempt['step']['number']}", json=body)


def answer(api, attempt, right=True):
    """Answer one step. `right` is a bool, or a function of the item's name."""
    knows = right if callable(right) else lambda name: right
    items = attempt["step"]["items"]
    response = put_step(
        api, attempt, answers={i["item"]: option_for(i, knows(i["item"])) for i in items}
    )
    assert response.status_code == 200, response.text
    return response.json()


def sit(api, attempt, right=True):
    while attempt["status"] == "open":
        attempt = answer(api, attempt, right)
    return attempt
