"""What tools and teachers write above the columns that say who a person is.

Each list is in order of preference. Case, accents, spaces and punctuation do not matter.
"""

HEADINGS = {
    "id": """
        examinee, examinee id, id, student id, candidate id, person id, participant id, user id,
        sis user id, id number, student number, candidate number, username, login,
        sis id, sid, org defined id, external id, custom id, identifier, pupil id, pupil number,
        learner id, learner number, employee id, employee number, staff id, staff number,
        member id, member number, membership number, student no, candidate no, id no, roll number,
        roll no, registration number, reg no, admission number, admission no, adno, exam number,
        matriculation number, matric number, matric no, student code, upn, uln,
        número de id, número de identificación, identificador, id de estudiante, id del estudiante,
        id de usuario de sis, matrícula, número de matrícula, dni, nif, cédula, legajo,
        numéro d'identification, identifiant, numéro étudiant, numéro d'étudiant, n° étudiant,
        numéro de candidat, matricule, code étudiant,
        id-nummer, matrikelnummer, matrikelnr, schülernummer, personalnummer, teilnehmernummer,
        número de identificação, número de aluno, número do aluno,
        codice identificativo, matricola, numero di matricola,
        studentnummer, leerlingnummer, kandidaatnummer,
        رقم الهوية, الرقم التعريفي, رقم المعرف, المعرف, رقم الطالب, الرقم الجامعي, رقم الجلوس,
        numer id, numer albumu, öğrenci numarası, öğrenci no, индивидуальный номер, 学号, 学籍番号,
        nombre de usuario, usuario, nom d'utilisateur, anmeldename, benutzername, nome de usuário,
        nome de utilizador, identificação de usuário, nome utente, gebruikersnaam, اسم المستخدم,
        sis login id, login id, user principal name
    """,
    "email": """
        email, email address, mail, email adresse, student email,
        student email address, school email, work email, primary email, contact email, email id,
        mail address, your email, your email address, candidate email, pupil email, learner email,
        dirección de correo, dirección de correo electrónico, correo, correo electrónico,
        dirección email, adresse de courriel, adresse courriel, courriel, adresse email,
        adresse mail, adresse de messagerie, adresse électronique, mél, mailadresse,
        endereço de email, endereço de correio eletrónico, correio eletrónico,
        indirizzo email, indirizzo di posta elettronica, posta elettronica, emailadres, mailadres,
        البريد الإلكتروني, عنوان البريد الإلكتروني, البريد, الإيميل,
        adres email, e-posta, e-posta adresi, e-post, e-postadress, e-postadresse,
        адрес электронной почты, электронная почта, 电子邮件, 电子邮件地址, 邮箱, メールアドレス
    """,
    # A whole name when it stands alone, but the other half beside a first name or a surname:
    # "Nom" beside "Prénom" is the surname, and "Nombre" beside "Apellido" is the first name.
    "name": """
        name, full name, student name, candidate name, display name, student, candidate, person,
        participant, learner, respondent,
        names, student full name, pupil name, learner name, participant name, examinee name,
        employee name, trainee name, child name, child's name, student's name, pupil's name,
        name of student, name of pupil, name of candidate, your name, your full name,
        what is your name, name and surname, first and last name, first name last name,
        last name first name, first name surname, surname first name, surname forename, last first,
        pupil, pupils, students, candidates, participants, learners, trainee, employee, attendee,
        nom complet, nom et prénom, prénom et nom, nom prénom, prénom nom, nom de l'élève,
        nom de l'étudiant, nom, élève, élèves, étudiant, étudiante, candidat, apprenant, stagiaire,
        nombre completo, nombre y apellido, nombre y apellidos, nombres y apellidos,
        apellido y nombre, apellidos y nombre, apellidos y nombres, apellidos nombre,
        nombre apellidos, nombre del alumno, nombre del estudiante, nombre, nombres, alumno,
        alumna, alumno/a, alumnos, estudiante, participante, candidato,
        vollständiger name, vor- und nachname, vorname nachname, name vorname, schüler, schülerin,
        schüler/in, teilnehmer, teilnehmer/in, teilnehmende, studierende,
        nome completo, nome do aluno, nome e cognome, cognome e nome, nome, aluno, aluna,
        estudante, alunno, alunna, studente, allievo,
        volledige naam, naam, leerling, deelnemer, cursist, kandidaat,
        الاسم الكامل, اسم الطالب, اسم الطالبة, اسم المتدرب, الاسم, اسم, الطالب, الطالبة,
        imię i nazwisko, uczeń, ad soyad, adı soyadı, öğrenci, namn, navn, elev,
        фио, ученик, студент, 姓名, 氏名, 名前
    """,
    "first": """
        first name, given name, forename, first, vorname, prénom,
        first names, given names, forenames, student first name, legal first name, legal forename,
        christian name, fname, prénoms, nombre de pila, primer nombre, vornamen, rufname,
        primeiro nome, nome próprio, voornaam, roepnaam, الاسم الأول, الاسم الشخصي,
        imię, adı, förnamn, fornavn, имя, 名
    """,
    "particle": "tussenvoegsel, tussenvoegsels, voorvoegsel",
    "last": """
        last name, surname, family name, last, nachname,
        surnames, student last name, student surname, legal last name, legal surname, lname,
        nom de famille, apellidos, apellido, primer apellido, apellido paterno, apellido 1,
        familienname, zuname, sobrenome, apelido, último nome, cognome, achternaam, familienaam,
        اسم العائلة, الاسم الأخير, الاسم العائلي, اللقب, nazwisko, soyadı, soyad, efternamn,
        etternavn, efternavn, фамилия, 姓
    """,
    "second_last": "second surname, segundo apellido, apellido materno, apellido 2",
    "group": """
        group, groups, class, cohort, section,
        sections, group name, class name, section name, tutor group, reg group, homeroom,
        quiz class, form, form group, reg, registration group, curso,
        grupo, grupos, clase, sección, groupe, groupes, classe, gruppe, gruppen, klasse, turma,
        gruppo, gruppi, sezione, groep, groepen, klas, المجموعة, المجموعات, الفصل, الشعبة, الصف,
        grupa, klasa, grup, sınıf, grupp, группа, группы, класс, 班级, クラス
    """,
    # About the person, but no help in telling who it is.
    "other": """
        middle name, middle initial, preferred name, nickname, institution, department, phone,
        phone number, date of birth, dob, gender, sex, age, section id, section sis id,
        integration id, root account, institución, departamento, département, abteilung,
        instituição, istituzione, dipartimento, instelling, afdeling, المؤسسة, القسم
    """,
}

# Whose detail a column holds, before any heading above: "Pupil surname". Not a parent or teacher.
ROLES = "student, pupil, learner, candidate, participant, examinee, trainee, employee, child"

# What stands in place of a name in a row that sums up the others, or describes the columns.
ROW_LABELS = """
    points possible, possible points, points, max points, maximum points, out of, date, due date,
    total, totals, grand total, overall total, group total, sum, mean, median, average, averages,
    overall average, group average, class average, overall mean, group mean, grand mean, key,
    answer key, correct answer, correct answers, right answer, right answers, max marks, max mark,
    maximum marks, maximum mark, max score, maximum score, maximum, minimum, marks, total marks,
    marks available, available marks, points available, full marks, class mean, class total,
    average mark, average score, mean mark, mean score, % correct, percent correct,
    percentage correct, number correct, facility, difficulty, standard deviation, std dev,
    puntos posibles, puntos, fecha, promedio, promedio general, promedio del grupo,
    media, media general, points possibles, moyenne, moyenne globale, moyenne générale,
    moyenne du groupe, moyenne de la classe, mögliche punkte, punkte, datum, summe, gesamt,
    durchschnitt, gesamtdurchschnitt, gruppendurchschnitt, mittelwert, pontos possíveis, pontos,
    data, média geral, média da turma, punti possibili, punti, totale, media generale,
    mogelijke punten, punten, totaal, gemiddelde, algemeen gemiddelde,
    النقاط الممكنة, النقاط, التاريخ, المجموع, المتوسط, المتوسط العام
"""

# The student whom Canvas makes for a teacher's "Student view", surname first and last.
TEST_STUDENTS = """
    student test, test student, estudiante de prueba, de prueba estudiante, prueba estudiante de,
    étudiant test, test étudiant, teststudent, aluno de teste, studente di prova, طالب الاختبار
"""
