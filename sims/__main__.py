from sims import main

main()
