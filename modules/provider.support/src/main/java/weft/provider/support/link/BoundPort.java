package weft.provider.support.link;

import java.net.InetSocketAddress;
import java.util.List;
import weft.device.Device;

/**
 * A bound listening port.
 *
 * @param address the address, with the port that was picked
 * @param devices the devices that listen
 * @param release frees the port; called once, with no lock held
 */
public record BoundPort(InetSocketAddress address, List<Device> devices, Runnable release) {}
