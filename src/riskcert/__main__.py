from riskcert.cli.main import run

run()
