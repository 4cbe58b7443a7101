from itertools import cycle

from sqlalchemy import text

from cutline.db.database import connect
from cutline.db.tables.attempts import attempts
from tests.support.exams import adaptive_exam, answer, start
from tests.support.processes import Server, new_key, running_servers


def test_two_servers_started_at_once_migrate_once_and_act_as_one(postgres, tmp_path):
    url = postgres.url(postgres.new_database())
    servers = [Server(url, tmp_path / name) for name in ("first", "second")]
    with running_servers(*servers), connect(url) as db:
        assert db.read(lambda conn: conn.scalar(text("SELECT count(*) FROM alembic_version"))) == 1
        key = new_key(url)
        with servers[0].api(key) as first, servers[1].api(key) as second:
            exam = adaptive_exam(first)

            def transcript(examinee, seed, *apis):
                invited = start(first, exam, examinee, start=False)
                seeded = attempts.update().filter_by(id=invited["id"]).values(seed=seed)
                db.write(lambda conn: conn.execute(seeded))
                path = f"/exams/{exam['id']}/attempts"
                attempt, steps = apis[-1].post(path, json={"examinee": examinee}).json(), []
                turns = cycle(apis)
                while attempt["step"]:
                    steps.append(attempt["step"])
                    attempt = answer(next(turns), attempt, lambda name: int(name[1:]) % 5 < 3)
                return steps, attempt["result"]

            for seed in range(3):
                alone = transcript(f"alone-{seed}", seed, first)
                assert transcript(f"alternating-{seed}", seed, first, second) == alone
