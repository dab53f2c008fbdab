import pytest

from memex.privacy.files import secret_file_kind
from tests.privacy.cases import KEY
from tests.privacy.fakes import fill


@pytest.mark.parametrize(
    ("name", "head", "kind"),
    [
        ("Vault.KDBX", "", "password export"),
        ("Chrome Passwords (1).csv", "", "password export"),
        ("bitwarden_export_20260314.json", "", "password export"),
        ("a.csv", "name,url,username,password,note\n", "password export"),
        ("a.csv", '\ufeffsep=;\r\n\r\n"Title";"Login";"Contraseña"\r\n', "password export"),
        ("a.csv", "folder,type,login_uri,login_username,login_password\n", "password export"),
        ("a.json", '{\n "encrypted": false,\n "folders": []', "password export"),
        ("Tarjetas.json", '{"metadata": {}, "payment_cards": [', "password export"),
        ("/tmp/id_ed25519", "", "key file"),
        ("server.key", f"-----BEGIN {KEY}-----\n«b64:64»", "key file"),
        (".env.production", "", "environment file"),
        ("prod copy.env", "", "environment file"),
        ("env.txt", "# app\nPORT=80\nAPI_KEY=«hex:32»\n", "environment file"),
        ("github-recovery-codes.txt", "", "recovery codes"),
        ("a.txt", "Your backup codes\n" + "«digits:8»\n" * 10, "recovery codes"),
        ("ci_accessKeys.csv", "", "credentials file"),
        ("a.json", '{"type": "service_account"', "credentials file"),
        ("credentials", "[default]\naws_secret_access_key = «b64:40»", "credentials file"),
        ("wallet.dat", "", "wallet file"),
    ],
)
def test_stores_of_secrets(name, head, kind):
    assert secret_file_kind(name, fill(head)[0]) == kind


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("Talk.key", "PK\x03\x04"),
        ("Master.key", ""),
        ("id_rsa.pub", "ssh-rsa AAAA"),
        ("site.pem", "-----BEGIN CERTIFICATE-----\n"),
        (".env.example", "API_KEY=\nPORT=80"),
        ("people.csv", "name,email,password_changed_at\n"),
        ("Password policy.pdf", "Choose a name, a password, and a second factor.\n"),
        ("guide.txt", "Keep your recovery codes somewhere safe."),
        ("environment.md", "# Setup\nInstall it."),
    ],
)
def test_ordinary_files(name, head):
    assert secret_file_kind(name, head) is None
