import {
  Button,
  Checkbox,
  DatePicker,
  Form,
  Input,
  InputNumber,
  Radio,
  Rate,
  Select,
  Slider,
  Switch,
} from "antd";
import { show, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, PLOTS, send, SERVICES, TIMES, TOOLS } from "./shared.js";

function Page() {
  const [towns, search] = useTowns();
  const day = (value) => value?.format("YYYY-MM-DD");
  const finish = (all) => send({ ...all, date: day(all.date), calendar: day(all.calendar) });
  const item = (name, label, field, required) => (
    <Form.Item name={name} label={label} rules={[{ required }]}>
      {field}
    </Form.Item>
  );
  return (
    <Form layout="vertical" onFinish={finish} initialValues={{ multiple: FIRST_EXTRAS }}>
      {item("text", "Full name", <Input />, true)}
      {item("number", "Plants", <InputNumber min={1} max={20} />)}
      {item("select", "Service", <Select placeholder="What we do" options={SERVICES} />)}
      {item("long", "Plot", <Select options={PLOTS} />)}
      {item("multiple", "Extras", <Select mode="multiple" options={EXTRAS} />)}
      {item(
        "autocomplete",
        "Town",
        <Select showSearch={{ filterOption: false, onSearch: search }} options={towns} />,
      )}
      {item("radios", "Time", <Radio.Group options={TIMES} />)}
      {item("checkboxes", "Tools", <Checkbox.Group options={TOOLS} />)}
      {item("switch", "Locked gate", <Switch />)}
      {item("rating", "Urgency", <Rate />)}
      {item("slider", "Hours", <Slider max={10} />)}
      {item("date", "First visit", <DatePicker format="DD/MM/YYYY" />)}
      {item("calendar", "Last visit", <DatePicker inputReadOnly />)}
      <Button type="primary" htmlType="submit">
        Book
      </Button>
    </Form>
  );
}

show(<Page />);
