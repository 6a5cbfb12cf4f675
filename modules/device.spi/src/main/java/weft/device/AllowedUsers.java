package weft.device;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The users whose processes on this host may be peers: one's own, and those that {@link #SETTING} names. Immutable. */
public final class AllowedUsers {
    /** The fallback for {@link #SETTING}. */
    public static final Setting<AllowedUsers> SHM_SETTING = Setting.of(
                    "shm.users", "same", AllowedUsers::parse, "Stands for users, on every device, if that is not set.")
            .fabricWide();

    /** The setting {@code users}. */
    public static final Setting<AllowedUsers> SETTING = Setting.of(
                    "users",
                    "same",
                    AllowedUsers::parse,
                    "Whose processes on this host may be peers: same, any, or user ids with commas between.")
            .orElse(SHM_SETTING)
            .fabricWide();

    /** Allows only this process's own user. */
    public static final AllowedUsers SAME = parse("same");

    private final int own;
    private final boolean anyone;
    private final Set<Integer> others;

    private AllowedUsers(int own, boolean anyone, Set<Integer> others) {
        this.own = own;
        this.anyone = anyone;
        this.others = others;
    }

    /** Reads {@code same}, {@code any} or a list of ids, or throws {@link IllegalArgumentException}. */
    public static AllowedUsers parse(String text) {
        Set<Integer> others = new HashSet<>();
        if (!text.equals("same") && !text.equals("any")) {
            try {
                for (String id : text.split(",", -1)) {
                    others.add(Integer.parseUnsignedInt(id.strip()));
                }
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException("expected same, any, or numeric user ids with commas between", e);
            }
        }
        return new AllowedUsers(UserNamespace.ownUser(), text.equals("any"), Set.copyOf(others));
    }

    /** The same choice as made by another user, for a daemon that acts for that user. */
    public AllowedUsers chosenBy(int user) {
        return new AllowedUsers(user, anyone, others);
    }

    /** The user who made the choice. */
    public int own() {
        return own;
    }

    /** Whether there is no need to know who a peer is. */
    public boolean allowsAnyone() {
        return anyone;
    }

    /** Whether anybody besides one's own user is allowed. */
    public boolean allowsOthers() {
        return anyone || !others.isEmpty();
    }

    /** Whether a user is allowed. All unmapped users share one id, so only {@code any} admits that id. */
    public boolean allows(int user) {
        return anyone || ((user == own || others.contains(user)) && !UserNamespace.isUnmapped(user));
    }

    /** As {@link #allows(int)}. A peer on another host is allowed; a local peer of unknown user needs {@code any}. */
    public boolean allows(PeerUser peer) {
        return switch (peer) {
            case PeerUser.Known(int user) -> allows(user);
            case PeerUser.Elsewhere() -> true;
            case PeerUser.Unknown _ -> anyone;
        };
    }

    /** Throws unless the peer is allowed, and says how to allow it. */
    public void check(PeerUser peer) throws DeviceException {
        if (allows(peer)) {
            return;
        }
        throw peer instanceof PeerUser.Unknown(Fault fault, String why)
                ? new DeviceException(fault, why)
                : refusalOf("the peer", ((PeerUser.Known) peer).id());
    }

    /** The error for a party whose user is not allowed. {@code who} begins the sentence. */
    public static DeviceException refusalOf(String who, int user) {
        if (user == UserNamespace.NO_USER) {
            // Nobody has been refused, so another device, with another way to tell, may be tried.
            return new DeviceException(
                    Fault.UNAVAILABLE,
                    "this kernel, such as an older gVisor, does not tell " + who
                            + "'s user; if you trust every user here, set users=any (WEFT_USERS=any)");
        }
        String id = Integer.toUnsignedString(user);
        return new DeviceException(
                Fault.DENIED,
                UserNamespace.isUnmapped(user)
                        ? who + "'s user has no id of its own in this user namespace; map that user here, or set"
                                + " users=any (WEFT_USERS=any)"
                        : who + " belongs to user " + id + "; if you trust that user, set users=" + id + " (WEFT_USERS="
                                + id + ")");
    }

    /** The error for a peer that has refused this user. */
    public DeviceException refusalByPeer() {
        return new DeviceException(
                Fault.DENIED,
                "the peer does not allow user " + Integer.toUnsignedString(own)
                        + "; add the id that this user has there to its setting users (WEFT_USERS), or if there is"
                        + " none, set users=any");
    }

    /** The form that {@link #parse} reads. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AllowedUsers that
                && own == that.own
                && anyone == that.anyone
                && others.equals(that.others);
    }

    @Override
    public int hashCode() {
        return Objects.hash(own, anyone, others);
    }

    @Override
    public String toString() {
        if (others.isEmpty()) {
            return anyone ? "any" : "same";
        }
        return others.stream().sorted().map(Integer::toUnsignedString).collect(Collectors.joining(","));
    }
}
