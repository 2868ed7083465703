"""exactmdp verify CERTIFICATE [--model MODEL]"""

import argparse

from exactmdp.certificates.certificate import verify
from exactmdp.cli.common import READING_OPTIONS, add_settings, load_model, refuse, settings, tell
from exactmdp.errors import ExactMDPError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="CERTIFICATE", help="a file that --certificate wrote")
    parser.add_argument("--model", metavar="MODEL", help="also confirm that the certificate is about this model")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.model is None and settings(args):
        raise ExactMDPError("--discount and --set change the model to compare with, so they need --model.")
    if args.model is None:
        refuse(args, "without --model", *READING_OPTIONS)
    verdict = verify(args.certificate, None if args.model is None else load_model(args))
    data = {"verified": bool(verdict), "established": verdict.established, "reason": verdict.reason}
    tell(args, str(verdict), data)
    return 0 if verdict else 1
