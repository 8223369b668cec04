"""Receives a bucket's event messages from an SQS queue.

A message only says which key to look at. The bucket says what is there now, so neither the order
of messages nor their repetition matters.
"""

import json
import re
import time
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urlsplit

from gazetteer.core.errors import InputError, require
from gazetteer.data.sources.files.store_lister import explained
from gazetteer.data.sources.listing_pages import SourceAddress

WAIT_SECONDS = 5
_GATHERING_SECONDS = 1
#: A message that is not deleted by then is delivered again.
_HIDDEN_SECONDS = 120
_MOST_PER_REQUEST = 10
_REGION = re.compile(r"(?:^|\.)([a-z]{2}(?:-[a-z]+)+-\d+)\.")


class QueueMessage(NamedTuple):
    receipt: str
    #: Buckets and keys. None if it is no message of S3's.
    objects: list[tuple[str, str]] | None


def objects_in(body: str) -> list[tuple[str, str]] | None:
    """Of a message that comes from S3 itself or from EventBridge, either also through SNS."""
    try:
        event = json.loads(body)
        if event.get("Type") == "Notification":
            event = json.loads(event["Message"])
        if event.get("Event") == "s3:TestEvent":
            return []
        if event.get("source") == "aws.s3":
            bucket, key = event["detail"]["bucket"]["name"], event["detail"]["object"]["key"]
            # Its documentation does not say whether keys are encoded, and looking twice is
            # harmless.
            return [(str(bucket), one) for one in dict.fromkeys([key, unquote_plus(key)])]
        changes = [record["s3"] for record in event["Records"]]
        return [(str(one["bucket"]["name"]), unquote_plus(one["object"]["key"])) for one in changes]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


class EventQueue:
    def __init__(self, place: SourceAddress) -> None:
        """It signs in as the bucket's client does."""
        require("botocore", "s3")
        from botocore.config import Config
        from botocore.session import Session

        self._url: str = place.options["queue"]
        self._failure = f"Cannot read the queue {self._url}"
        given, address = place.options | place.secrets, urlsplit(self._url)
        region = _REGION.search(address.netloc)
        with explained(self._failure):
            self._client: Any = Session(profile=given.get("profile")).create_client(
                "sqs",
                region_name=region[1] if region else given.get("region", "us-east-1"),
                endpoint_url=f"{address.scheme}://{address.netloc}",
                aws_access_key_id=given.get("key"),
                aws_secret_access_key=given.get("secret"),
                aws_session_token=given.get("token"),
                config=Config(connect_timeout=10, read_timeout=30, retries={"mode": "standard"}),
            )

    def receive(self) -> list[QueueMessage]:
        """Waits a few seconds for the first, and adds those that are ready."""
        messages = more = self._receive(WAIT_SECONDS)
        deadline = time.monotonic() + _GATHERING_SECONDS
        while more and time.monotonic() < deadline:
            more = self._receive(0)
            messages = messages + more
        return messages

    def _receive(self, seconds: int) -> list[QueueMessage]:
        with explained(self._failure):
            answer = self._client.receive_message(
                QueueUrl=self._url,
                MaxNumberOfMessages=_MOST_PER_REQUEST,
                WaitTimeSeconds=seconds,
                VisibilityTimeout=_HIDDEN_SECONDS,
            )
        found = answer.get("Messages", [])
        return [QueueMessage(one["ReceiptHandle"], objects_in(one["Body"])) for one in found]

    def delete(self, messages: list[QueueMessage]) -> None:
        for start in range(0, len(messages), _MOST_PER_REQUEST):
            some = enumerate(messages[start : start + _MOST_PER_REQUEST])
            entries = [{"Id": str(number), "ReceiptHandle": one.receipt} for number, one in some]
            with explained(self._failure):
                answer = self._client.delete_message_batch(QueueUrl=self._url, Entries=entries)
                if answer.get("Failed"):
                    raise InputError(f"a message was not deleted ({answer['Failed'][0]['Code']}).")

    def close(self) -> None:
        self._client.close()
