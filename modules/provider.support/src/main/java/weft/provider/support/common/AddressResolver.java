package weft.provider.support.common;

import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Host;
import weft.fabric.Address;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Translates between a program's addresses and the socket addresses and devices of one fabric. */
public record AddressResolver(String provider, Host host, OpenDevices devices) {
    /** Returns a socket address in the form that programs see. */
    public Address address(@Nullable Device device, InetSocketAddress socket) {
        return Address.of(provider, device == null ? null : device.name(), socket);
    }

    /** Looks up an address of this provider. May block. */
    public InetSocketAddress lookUp(Address address) throws FabricException {
        if (!address.provider().equals(provider)) {
            throw new FabricException(
                    Reason.BAD_ADDRESS, "cannot use " + address + " on a fabric of " + provider + "; open one for it");
        }
        try {
            return new InetSocketAddress(host.lookUp(address.host()), address.port());
        } catch (UnknownHostException e) {
            throw new FabricException(
                    Reason.BAD_ADDRESS, "cannot use " + address + ": the host is unknown; check its spelling", e);
        }
    }

    /** Returns the devices that an address allows, best first. */
    public List<Device> devicesFor(Address address) throws FabricException {
        return devices.at(address).all();
    }
}
