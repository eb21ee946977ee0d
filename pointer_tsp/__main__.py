from pointer_tsp.main import run

run()
