from jaxphyto.cli.app import main

main()
