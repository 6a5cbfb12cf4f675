package weft.base.concurrent;

import java.io.IOException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.spi.SelectorProvider;
import org.jspecify.annotations.Nullable;

/** Finds the JDK's own selector provider, even when Weft's sockets have replaced the default provider. */
public final class PlatformChannels {
    private static volatile @Nullable SelectorProvider found;

    private PlatformChannels() {}

    /** Weft's sockets leave datagrams to the platform, so a datagram channel reveals its provider. */
    public static SelectorProvider provider() throws IOException {
        SelectorProvider provider = found;
        if (provider == null) {
            try (DatagramChannel probe = DatagramChannel.open()) {
                provider = probe.provider();
            }
            found = provider;
        }
        return provider;
    }
}
