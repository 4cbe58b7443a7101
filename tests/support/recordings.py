"""Banks whose questions have something to hear."""

import io
import wave
import zipfile


def silence(seconds):
    stored = io.BytesIO()
    with wave.open(stored, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(int(16_000 * seconds)))
    return stored.getvalue()


def bank_zip(data, name="talk.wav"):
    """Two questions. The first has the file."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bank:
        rows = f"item,question,A,B,answer,media\nQ1,Who speaks?,a,b,A,{name}\nQ2,Why?,a,b,A,"
        bank.writestr("bank.csv", rows)
        bank.writestr(name, data)
    return archive.getvalue()
