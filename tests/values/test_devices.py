import copy

import pytest

import tinytf as tf
from tinytf import _native

FULL = "/job:localhost/replica:0/task:0/device:CPU:"


def placed_on(tf, device):
    with tf.device(device):
        return tf.identity(tf.constant(1), name="pinned")


@pytest.mark.parametrize(
    "name",
    [
        *("", "GPU", "/gpu:*", "/device:cpu:3", "/device:XLA_CPU:0", "//task:02/", "/gpu:-1"),
        *("/device:CPU", "/cpu:0/device:GPU:0", "/job", "/cpu:zero", "/replica:1/job:b/job:c"),
    ],
)
def test_parsing(like_tensorflow, name):
    like_tensorflow(lambda tf: (repr(spec := tf.DeviceSpec.from_string(name)), spec.to_string()))


def test_a_spec_can_be_changed_and_copied():
    spec = tf.DeviceSpec(job="w", device_type="gpu")
    spec.task = "3"
    spec.merge_from(tf.DeviceSpec(device_index=1))
    assert spec.to_string() == "/job:w/task:3/device:GPU:1"
    assert copy.deepcopy(spec) in {spec} and spec.replace(job=None) != spec
    assert spec.parse_from_string("cpu:0") is spec and spec.job is None


def test_nested_scopes(like_tensorflow):
    def compute(tf):
        scopes = ["/job:a/cpu:1", tf.DeviceSpec(task=2), None, lambda op: f"{op.device}/replica:4"]
        devices = []
        for outer in scopes:
            for inner in scopes:
                with tf.device(outer):
                    devices.append(placed_on(tf, inner).device)
        return devices

    like_tensorflow(compute)


def test_a_bad_scope_fails_where_it_is_written():
    with pytest.raises(ValueError, match="'gpu0'"):
        tf.device("/gpu0")
    with pytest.raises(TypeError, match="name"):
        tf.device(tf.config.list_logical_devices()[0])


def test_colocation(like_tensorflow):
    def compute(tf):
        pinned, free = placed_on(tf, "/cpu:0"), tf.constant(0, name="free")
        with tf.device("/job:other"), tf.colocate_with(pinned):
            made = [placed_on(tf, "/gpu:0")]
            with tf.colocate_with(free.op):
                made.append(tf.constant(1))
            with tf.colocate_with(free, ignore_existing=True):
                made.append(tf.constant(1))
        return [(tensor.device, tensor.op.colocation_groups()) for tensor in made]

    like_tensorflow(compute)


@pytest.mark.parametrize("is_soft", [False, True])
@pytest.mark.parametrize("device", ["CPU", "/cpu:1", "/cpu:2", "/gpu:0", "/job:ps", "/task:0"])
def test_placement(like_tensorflow, device, is_soft):
    def compute(tf):
        config = tf.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=is_soft)
        return tf.Session(config=config).run(placed_on(tf, device))

    like_tensorflow(compute)


def test_an_absent_device_is_explained_even_if_added_later():
    session, free = tf.Session(), tf.constant(2)
    assert session.run(free) == 2
    pinned = placed_on(tf, "/gpu:0")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f"GPU:0.*{FULL}0.*allow_soft"
    ) as caught:
        session.run(pinned)
    assert caught.value.op is pinned.op.inputs[0].op


def test_an_interactive_session_places_only_what_it_runs():
    pinned, free = placed_on(tf, "/gpu:0"), tf.constant(2)
    session = tf.InteractiveSession()
    try:
        assert session.run([free, pinned], {pinned: 5}) == [2, 5]
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(pinned)
    finally:
        session.close()


def test_the_default_for_soft_placement():
    pinned = placed_on(tf, "/gpu:0")
    tf.config.set_soft_device_placement(True)
    try:
        assert tf.Session().run(pinned) == 1
    finally:
        tf.config.set_soft_device_placement(False)


def test_each_placement_is_logged_once(capsys):
    pinned = placed_on(tf, "/cpu:1")
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}, log_device_placement=True))
    session.run(pinned)
    session.run([pinned])
    lines = [f"Const: (Const): {FULL}1", f"pinned: (Identity): {FULL}1"]
    assert capsys.readouterr().out.splitlines() == lines


def test_listing():
    first, second = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})).list_devices()
    assert repr(second) == f"_DeviceAttributes({FULL}1, CPU, 268435456, {second.incarnation})"
    assert (
        len({0, first.incarnation, second.incarnation, tf.Session().list_devices()[0].incarnation})
        == 4
    )
    assert tf.config.list_physical_devices() == [("/physical_device:CPU:0", "CPU")]
    assert tf.config.experimental.list_physical_devices("GPU") == []
    assert (tf.test.is_gpu_available(), tf.test.gpu_device_name()) == (False, "")
    with pytest.raises(tf.errors.NotFoundError, match="device_count"):
        tf.Session(config=tf.ConfigProto(device_count={"CPU": 0}))


def test_the_registry_finds_full_partial_and_legacy_names():
    registry = _native.DeviceRegistry(2)
    names = [f"{FULL}1", "/device:CPU:1", "cpu:1", "/job:localhost/replica:0/task:0/cpu:1"]
    assert {registry.find(name)[0] for name in names} == {f"{FULL}1"}
    for unknown in ("/cpu:2", "nonsense"):
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"{FULL}0, {FULL}1"):
            registry.find(unknown)
