package weft.provider.mpxy.queue;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.quota.Cost;

/** A client's memory, registered on one port. Registrations of the same memory share its mapping. */
public final class DaemonRegion {
    public final int id;
    final DaemonPort port;
    public final MemoryRegion region;
    final MemorySegment memory;

    /** The number of outstanding posts. The region cannot be freed until it is 0. */
    int posts;

    final Mapping mapping;
    private final Account account;

    /** A window, and how many registrations use it. */
    static final class Mapping {
        private final MixWindow window;
        private int users;

        Mapping(MixWindow window) {
            this.window = window;
        }

        void retain() {
            users++;
        }

        void release() {
            if (--users == 0) {
                window.release().run();
            }
        }
    }

    DaemonRegion(
            int id,
            DaemonPort port,
            ProtectionDomain domain,
            Account account,
            Mapping mapping,
            MemorySegment memory,
            Set<Access> access)
            throws DeviceException {
        this.id = id;
        this.port = port;
        this.mapping = mapping;
        this.account = account;
        this.memory = memory;
        account.charge(cost());
        try {
            this.region = domain.register(memory, access);
        } catch (DeviceException | RuntimeException e) {
            account.refund(cost());
            throw e;
        }
    }

    private Cost cost() {
        return Cost.registration(memory.byteSize());
    }

    void close() {
        region.close();
        account.refund(cost());
        mapping.release();
    }
}
