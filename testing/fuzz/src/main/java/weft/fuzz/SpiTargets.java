package weft.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.fuzz.Oracles.require;
import static weft.fuzz.Oracles.same;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import weft.device.DeviceProvider;
import weft.device.Setting;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.RemoteRegion;
import weft.fabric.spi.FabricProvider;
import weft.sockets.route.SocketSettings;

/** Addresses, remote regions, and the value of every setting. */
final class SpiTargets {
    private SpiTargets() {}

    static List<FuzzTarget> all() {
        List<Setting<?>> settings = new ArrayList<>(SocketSettings.ALL);
        settings.add(Settings.CONFIG_DIRECTORY);
        FabricProvider.installed().forEach(provider -> settings.addAll(provider.settings()));
        DeviceProvider.installed().forEach(device -> settings.addAll(device.settings()));
        return List.of(
                FuzzTarget.codec(
                                "address",
                                input -> Address.parse(new String(input, UTF_8)),
                                address -> address.toString().getBytes(UTF_8),
                                List.of(
                                        new Address("rsocket", null, "example.invalid", 7471),
                                        new Address("o2ib", "shm", "fe80::1%eth0", 0)))
                        .refusingWith(IllegalArgumentException.class),
                FuzzTarget.codec(
                        "remote-region",
                        input -> input.length < RemoteRegion.BYTES
                                ? null
                                : RemoteRegion.readFrom(MemorySegment.ofArray(input), 0),
                        SpiTargets::encode,
                        List.of(new RemoteRegion(4096, 100, 7))),
                FuzzTarget.decoder("settings", () -> defaults(settings), input -> read(settings, input)));
    }

    private static byte[] encode(RemoteRegion region) {
        byte[] bytes = new byte[RemoteRegion.BYTES];
        region.writeTo(MemorySegment.ofArray(bytes), 0);
        return bytes;
    }

    /** A seed is a setting's number, and then its text. */
    private static List<byte[]> defaults(List<Setting<?>> settings) {
        return IntStream.range(0, settings.size())
                .mapToObj(i -> ((char) i + settings.get(i).defaultText()).getBytes(UTF_8))
                .toList();
    }

    private static boolean read(List<Setting<?>> settings, byte[] input) throws ReflectiveOperationException {
        String text = new String(input, UTF_8);
        if (text.isEmpty()) {
            return false;
        }
        Setting<?> setting = settings.get(text.charAt(0) % settings.size());
        Settings.Value<?> value;
        try {
            value = Settings.of(Map.of(setting.name(), text.substring(1))).describe(setting);
        } catch (IllegalArgumentException e) {
            require(
                    String.valueOf(e.getMessage()).startsWith("bad setting " + setting.name()),
                    "the setting's name",
                    e);
            require(!(e.getCause() instanceof NumberFormatException), "a remedy", e);
            return false;
        }
        Object again = Settings.of(Map.of(setting.name(), value.text())).get(setting);
        require(same(value.value(), again), "the text that is shown to mean " + value.value(), again);
        return true;
    }
}
