package weft.provider.mpxy.quota;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import weft.device.DeviceException;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.quota.Account.Limit;

/** The limits of each client, of each user's clients together, and of all clients together. */
public final class Quotas {
    private final List<Limit> ofClient;
    private final List<Limit> ofUser;
    private final Account whole;
    private final Map<Integer, Account> users = new HashMap<>();

    public Quotas(Config config, Capacity process) {
        // The remainder is for the JVM and the devices. The garbage collector needs the most slack.
        Capacity lent = new Capacity(most(process.mappings()), most(process.descriptors()), process.heapBytes() / 2);
        Capacity share = new Capacity(most(lent.mappings()), most(lent.descriptors()), most(lent.heapBytes()));
        ofClient = List.of(
                quota("this client", config, Option.CLIENT_MAX_OBJECTS, Cost::objects, 1),
                quota("this client", config, Option.CLIENT_MAX_MEMORY_MB, Cost::bytes, 1 << 20));
        ofUser = limits(
                "this user has its share of the daemon's",
                share,
                quota("this user", config, Option.USER_MAX_CLIENTS, Cost::clients, 1),
                quota("this user", config, Option.USER_MAX_OBJECTS, Cost::objects, 1),
                quota("this user", config, Option.USER_MAX_MEMORY_MB, Cost::bytes, 1 << 20));
        Limit clients = quota("the daemon", config, Option.MAX_CLIENTS, Cost::clients, 1);
        whole = new Account(null, limits("the daemon has no more", lent, clients));
    }

    private static long most(long all) {
        return all / 4 * 3;
    }

    private static Limit quota(String who, Config config, Option option, ToLongFunction<Cost> resource, long unit) {
        int value = config.get(option);
        return new Limit(
                resource,
                value * unit,
                who + " has met its quota, " + option + " " + value + "; raise it in mpxyd.conf");
    }

    private static List<Limit> limits(String lack, Capacity capacity, Limit... quotas) {
        List<Limit> limits = new ArrayList<>(List.of(quotas));
        limits.add(new Limit(Cost::mappings, capacity.mappings(), lack + " mappings; raise vm.max_map_count"));
        limits.add(new Limit(Cost::descriptors, capacity.descriptors(), lack + " descriptors; raise its ulimit -n"));
        limits.add(new Limit(Cost::heap, capacity.heapBytes(), lack + " heap; raise its -Xmx"));
        return limits;
    }

    /** Opens a client's account and charges {@link Cost#CLIENT}. The accounts of idle users are dropped. */
    public Account open(int user) throws DeviceException {
        users.values().removeIf(account -> account.held().equals(Cost.NOTHING));
        Account client = new Account(users.computeIfAbsent(user, _ -> new Account(whole, ofUser)), ofClient);
        client.charge(Cost.CLIENT);
        return client;
    }

    /** The resources of all clients, including their connections that are still closing. */
    public Cost held() {
        return whole.held();
    }
}
