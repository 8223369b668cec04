"""S3 and SQS on loopback, as moto emulates them."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

KEYS = {"key": "made-up", "secret": "made-up-too"}


class _ToMoto(BaseHTTPRequestHandler):
    def answer(self):
        from botocore.awsrequest import AWSRequest
        from moto.core.botocore_stubber import BotocoreStubber

        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        service = "sqs.us-east-1" if "x-amz-target" in self.headers else "s3"
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        # moto chooses its service by this name. Nothing is sent there.
        request = AWSRequest(
            self.command, f"https://{service}.amazonaws.com{self.path}", headers, body
        )
        status, said, content = BotocoreStubber().process_request(request.prepare())
        content = content.encode() if isinstance(content, str) else content or b""
        self.send_response(status)
        said = {name.lower(): value for name, value in said.items()}
        for name, value in ({"content-length": len(content)} | said).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def running_aws(bucket):
    """With that bucket, and a queue. `options` are those of a source in it."""
    import boto3
    from botocore.config import Config

    with ThreadingHTTPServer(("127.0.0.1", 0), _ToMoto) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        session = boto3.Session(*KEYS.values(), region_name="us-east-1")
        plain = Config(request_checksum_calculation="when_required")
        s3, sqs = (
            session.client(name, endpoint_url=endpoint, config=plain) for name in ("s3", "sqs")
        )
        s3.create_bucket(Bucket=bucket)
        sqs.create_queue(QueueName=bucket)
        queue = f"{endpoint}/123456789012/{bucket}"
        options = KEYS | {"endpoint_url": endpoint, "queue": queue}
        try:
            yield SimpleNamespace(s3=s3, sqs=sqs, queue=queue, options=options)
        finally:
            server.shutdown()


def s3_event(bucket, encoded_key, name="ObjectCreated:Put"):
    change = {"bucket": {"name": bucket}, "object": {"key": encoded_key}}
    return {"Records": [{"eventSource": "aws:s3", "eventName": name, "s3": change}]}
