"""What a client says of itself, when it registers or in a document. Grants and scopes that it lists are ignored."""

from pydantic import BaseModel, Field, ValidationError

from ambient_bridge.oauth.protocol import OAuthError

_LONGEST_NAME = 100


class ClientMetadata(BaseModel):
    redirect_uris: tuple[str, ...] = Field(min_length=1, max_length=10)
    client_id: str | None = None
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] | None = None

    @property
    def name(self) -> str:
        words = "".join(letter if letter.isprintable() else " " for letter in self.client_name or "").split()
        return " ".join(words)[:_LONGEST_NAME] or "Unnamed client"

    @property
    def can_be_public(self) -> bool:
        """ChatGPT names `private_key_jwt` in the singular field, and allows `none` in the plural one."""
        return "none" in (self.token_endpoint_auth_methods_supported or [self.token_endpoint_auth_method or "none"])


def read_metadata(document: bytes) -> ClientMetadata:
    try:
        return ClientMetadata.model_validate_json(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = first["loc"][0] if first["loc"] else "The client's metadata"
        reason = "invalid_redirect_uri" if where == "redirect_uris" else "invalid_client_metadata"
        raise OAuthError(reason, f"{where} is not valid: {first['msg']}.") from None
