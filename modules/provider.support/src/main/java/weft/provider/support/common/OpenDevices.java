package weft.provider.support.common;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.fabric.Address;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.spi.FabricContext;

/**
 * The devices of one fabric.
 *
 * @param all those that work, best first
 * @param named whether the program asked for the one in {@code all}
 */
public record OpenDevices(List<Device> all, boolean named) {
    public static OpenDevices open(String provider, FabricContext context, Host host) throws FabricException {
        context.devices().forEach(candidate -> CoreSettings.checked(context.settings(), candidate.settings()));
        List<Device> opened = new ArrayList<>();
        StringJoiner passedOver = new StringJoiner("; ").setEmptyValue("none is installed");
        for (DeviceProvider candidate : context.devices()) {
            try {
                opened.add(candidate.open(host, context.settings()));
            } catch (DeviceException e) {
                passedOver.add(candidate.name() + ": " + e.getMessage());
            }
        }
        if (opened.isEmpty()) {
            throw new FabricException(Reason.UNAVAILABLE, provider + " has no usable device: " + passedOver);
        }
        return new OpenDevices(List.copyOf(opened), context.named());
    }

    public static List<String> names(List<Device> devices) {
        List<String> names = new ArrayList<>();
        for (Device device : devices) {
            names.add(device.name());
        }
        return List.copyOf(names);
    }

    /** The devices that an address allows. */
    public OpenDevices at(Address address) throws FabricException {
        if (address.device() == null) {
            return this;
        }
        for (Device device : all) {
            if (device.name().equals(address.device())) {
                return new OpenDevices(List.of(device), true);
            }
        }
        throw new FabricException(
                Reason.UNAVAILABLE,
                "cannot use " + address + ": this fabric has only " + String.join(", ", names(all))
                        + "; open one for that address to learn why");
    }
}
