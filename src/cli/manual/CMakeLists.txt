faultline_layer(cli_manual USES base cli)
