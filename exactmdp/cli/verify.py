"""exactmdp verify CERTIFICATE [--model MODEL]"""

import argparse

from exactmdp.certificates.certificate import verify
from exactmdp.cli.common import add_settings, load_model, refuse_reading_options, settings
from exactmdp.cli.output import write, write_json
from exactmdp.errors import ExactMDPError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="CERTIFICATE", help="a file that --certificate wrote")
    parser.add_argument("--model", metavar="MODEL", help="also confirm that the certificate is about this model")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.model is None and settings(args):
        raise ExactMDPError("--discount and --set change the model to compare with, so they need --model.")
    if args.model is None:
        refuse_reading_options(args, "without --model")
    verdict = verify(args.certificate, None if args.model is None else load_model(args))
    if args.json:
        write_json({"verified": bool(verdict), "established": verdict.established, "reason": verdict.reason})
    else:
        write(str(verdict))
    return 0 if verdict else 1
