faultline_layer(live_detector USES base diagnose_blame live_net)
