package weft.provider.support.link;

import java.net.InetSocketAddress;
import java.util.List;
import weft.device.Device;

/**
 * A bound listening port.
 *
 * @param address where, with the port that was picked
 * @param devices on which of the devices
 * @param release frees the port; called once, with no lock held
 */
public record BoundPort(InetSocketAddress address, List<Device> devices, Runnable release) {}
