package weft.conformance;

class DeviceTest extends DeviceConformance {}
